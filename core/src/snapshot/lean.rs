//! How the lean model's structs are declared.

use serde::{Deserializer, de::Visitor};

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

                let Fields { $($field),* } = Fields::deserialize(crate::snapshot::lean::OnlyMap(input))?;
                Ok(Self { $($field),* })
            }
        }
    )*};
}
pub(crate) use lean;

/// Reads a struct from a map alone. serde would take a list for one too, at a cost in code size.
pub struct OnlyMap<D>(pub D);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for OnlyMap<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

lean! {
    /// Stands for a value of which only the presence matters.
    pub(crate) struct Present {}
}
