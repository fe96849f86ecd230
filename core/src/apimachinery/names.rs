//! The rules for the names of objects.

use super::labels::is_dns_subdomain;
use crate::{Error, Result, codes};

pub(crate) fn check_name(name: &str) -> Result<()> {
    match name {
        "" => Err(Error::input(codes::INVALID_NAME, "a name is required")),
        _ if is_dns_subdomain(name) => Ok(()),
        _ => Err(Error::input(codes::INVALID_NAME, format!("{name:?} is not a Kubernetes name"))
            .with_help("names are made of lower-case letters, digits, `-` and `.`")),
    }
}
