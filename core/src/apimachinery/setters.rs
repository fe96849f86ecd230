//! Chained setters for requests.

/// Gives a request one setter for each listed field, named after it. The word after the colon says
/// what the setter takes:
///
/// | Word | The field | The setter takes |
/// |---|---|---|
/// | `switch` | `bool` | `bool` |
/// | `value(T)` | `T` | `T` |
/// | `some(T)` | `Option<T>` | `T` |
/// | `text` | `String` or `Option<String>` | `impl Into<String>` |
/// | `texts` | `Vec<String>` | any list of `impl Into<String>` |
/// | `duration` | `String` or `Option<String>`, in Go's syntax | `Duration` |
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    ($request:ty { $($field:ident: $kind:ident $(($type:ty))?),* $(,)? }) => {
        impl $request {
            $($crate::setters!(@$kind $field $($type)?);)*
        }
    };
    (@switch $field:ident) => {
        $crate::setters!(@set $field, |is_on: bool| is_on);
    };
    (@value $field:ident $type:ty) => {
        $crate::setters!(@set $field, |value: $type| value);
    };
    (@some $field:ident $type:ty) => {
        $crate::setters!(@set $field, |value: $type| Some(value));
    };
    (@text $field:ident) => {
        $crate::setters!(@set $field, |text: impl Into<String>| Into::<String>::into(text).into());
    };
    (@texts $field:ident) => {
        $crate::setters!(@set $field, |texts: impl IntoIterator<Item = impl Into<String>>| {
            texts.into_iter().map(Into::into).collect()
        });
    };
    (@duration $field:ident) => {
        $crate::setters!(@set $field, |duration: ::std::time::Duration| {
            $crate::format_duration(duration).into()
        });
    };
    (@set $field:ident, |$argument:ident: $type:ty| $value:expr) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $argument: $type) -> Self {
            self.$field = $value;
            self
        }
    };
}
