//! The macro that turns the table of operations into dispatchers and descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

/// The request of an operation that takes no arguments.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nothing {}

/// Each section names, between bars, the values that its entries may use. An entry reads:
///
/// ```text
/// /// The documentation, for every language.
/// name(positional, arguments; required, keywords): Request = the_call(request);
/// ```
///
/// The request's other fields become optional keywords, and the call's type gives the answer's.
/// A snapshot entry that ends in `, live SCOPE` is offered on a cluster too, which is read first.
macro_rules! operations {
    (
        priorities |$t_request:ident| {$(
            $(#[doc = $t_doc:literal])+
            $t_name:ident $t_arguments:tt: $t_type:ty = $t_call:expr;
        )*}
        pure |$p_request:ident| {$(
            $(#[doc = $p_doc:literal])+
            $p_name:ident $p_arguments:tt: $p_type:ty = $p_call:expr;
        )*}
        snapshot |$s_snapshot:ident, $s_request:ident| {$(
            $(#[doc = $s_doc:literal])+
            $s_name:ident $s_arguments:tt: $s_type:ty = $s_call:expr $(, live $s_scope:expr)?;
        )*}
        cluster |$c_cluster:ident, $c_request:ident| {$(
            $(#[doc = $c_doc:literal])+
            $c_name:ident $c_arguments:tt: $c_type:ty = $c_call:expr;
        )*}
        followed |$f_cluster:ident, $f_request:ident, $f_control:ident| {$(
            $(#[doc = $f_doc:literal])+
            $f_name:ident $f_arguments:tt: $f_type:ty = $f_call:expr;
        )*}
    ) => {
        /// Runs an operation on a text of priorities, if `name` is one. A program that calls only
        /// this links none of the other operations.
        pub fn call_priorities(
            name: &str,
            request: &str,
            spelling: Spelling,
        ) -> Option<Result<String>> {
            match name {
                $(stringify!($t_name) => {
                    let run = |$t_request: &$t_type| encode(&$t_call?, spelling);
                    Some(decode(request).and_then(|request| run(&request)))
                })*
                _ => None,
            }
        }

        /// Runs an operation that needs only its request, and gives its answer as JSON.
        pub fn call_pure(name: &str, request: &str, spelling: Spelling) -> Result<String> {
            match name {
                $(stringify!($p_name) => {
                    let $p_request: &$p_type = &decode(request)?;
                    encode(&$p_call?, spelling)
                })*
                _ => call_priorities(name, request, spelling)
                    .unwrap_or_else(|| Err(unknown_operation(name))),
            }
        }

        /// Runs an operation on a snapshot, and gives its answer as JSON.
        #[allow(unused_variables)]
        pub fn call_snapshot(
            $s_snapshot: &Snapshot,
            name: &str,
            request: &str,
            spelling: Spelling,
        ) -> Result<String> {
            match name {
                $(stringify!($s_name) => {
                    let $s_request: &$s_type = &decode(request)?;
                    encode(&$s_call?, spelling)
                })*
                _ => Err(unknown_operation(name)),
            }
        }

        /// What to read from a cluster, if `name` is a snapshot's operation that clusters offer.
        #[cfg(feature = "client")]
        #[allow(unused_variables)]
        pub(crate) fn scope_of(name: &str, request: &str) -> Result<Option<Scope>> {
            match name {
                $($(stringify!($s_name) => {
                    let $s_request: &$s_type = &decode(request)?;
                    Ok(Some($s_scope))
                })?)*
                _ => Ok(None),
            }
        }

        /// Whether the operation takes a `Control`, and so winds itself up when cancelled.
        #[cfg(feature = "client")]
        pub(crate) fn is_followed(name: &str) -> bool {
            [$(stringify!($f_name)),*].contains(&name)
        }

        #[cfg(feature = "client")]
        #[allow(unused_variables)]
        pub(crate) async fn call_cluster(
            cluster: &Cluster,
            name: &str,
            request: &str,
            $f_control: &Control,
            spelling: Spelling,
        ) -> Result<String> {
            let $c_cluster = cluster;
            let $f_cluster = cluster;
            match name {
                $(stringify!($c_name) => {
                    let $c_request: &$c_type = &decode(request)?;
                    encode(&Box::pin($c_call).await?, spelling)
                })*
                $(stringify!($f_name) => {
                    let $f_request: &$f_type = &decode(request)?;
                    encode(&Box::pin($f_call).await?, spelling)
                })*
                _ => Err(unknown_operation(name)),
            }
        }

        /// Every operation, in the order of the table.
        #[cfg(feature = "client")]
        #[allow(unused_variables)]
        pub fn describe() -> Vec<Description> {
            vec![
                $(Description::new(
                    (stringify!($t_name), stringify!($t_arguments), &[$($t_doc),+]),
                    Receiver::Nothing,
                    |$t_request: &$t_type, (): &()| $t_call,
                ),)*
                $(Description::new(
                    (stringify!($p_name), stringify!($p_arguments), &[$($p_doc),+]),
                    Receiver::Nothing,
                    |$p_request: &$p_type, (): &()| $p_call,
                ),)*
                $(Description::new(
                    (stringify!($s_name), stringify!($s_arguments), &[$($s_doc),+]),
                    Receiver::Snapshot { is_live: !stringify!($($s_scope)?).is_empty() },
                    |$s_request: &$s_type, $s_snapshot: &Snapshot| $s_call,
                ),)*
                $(Description::of_async(
                    (stringify!($c_name), stringify!($c_arguments), &[$($c_doc),+]),
                    Receiver::Cluster { is_followed: false },
                    async |$c_request: &$c_type, $c_cluster: &Cluster, _: &Control| $c_call.await,
                ),)*
                $(Description::of_async(
                    (stringify!($f_name), stringify!($f_arguments), &[$($f_doc),+]),
                    Receiver::Cluster { is_followed: true },
                    async |$f_request: &$f_type, $f_cluster: &Cluster, $f_control: &Control| {
                        $f_call.await
                    },
                ),)*
            ]
        }
    };
}

pub(crate) use operations;
