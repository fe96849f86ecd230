//! How the lean model's structs are declared.

/// Declares structs that read straight from Kubernetes JSON, skip every field that they do not
/// name, and leave empty fields out when written. Their fields stay inside this crate.
macro_rules! lean {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty,)*
        }
    )*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        $(#[$attribute])*
        $visibility struct $name {$(
            $(#[$field_attribute])*
            #[serde(skip_serializing_if = "crate::snapshot::lean::is_default")]
            pub(crate) $field: $type,
        )*}

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                #[derive(Default, serde::Deserialize)]
                #[serde(default, rename_all = "camelCase", expecting = "a map")]
                struct Fields {$($(#[$field_attribute])* $field: $type,)*}

                let Fields { $($field),* } = Fields::deserialize(crate::parsing::json::OnlyMap(input))?;
                Ok(Self { $($field),* })
            }
        }
    )*};
}
pub(crate) use lean;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

lean! {
    /// Stands for a value of which only the presence matters.
    pub(crate) struct Present {}
}
