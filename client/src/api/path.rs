//! Where a request goes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use poolwright_core::snapshot::{Kind, Metadata};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A resource, an object of it, or a subresource of that; with no API version, a plain URL.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Path {
    pub api_version: &'static str,
    pub plural: &'static str,
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// May go deeper, as in `proxy/configz`.
    pub subresource: Option<&'static str>,
}

impl Path {
    pub fn new(api_version: &'static str, plural: &'static str) -> Self {
        Self { api_version, plural, namespace: None, name: None, subresource: None }
    }

    pub fn metrics() -> Self {
        Self::new("", "/metrics")
    }

    pub fn of(kind: Kind) -> Self {
        Self::new(kind.api_version(), kind.plural())
    }

    pub fn object(kind: Kind, metadata: &Metadata) -> Self {
        Self::of(kind).within(metadata.namespace()).named(metadata.name())
    }

    /// An empty namespace stands for all, or none.
    pub fn within(self, namespace: &str) -> Self {
        Self { namespace: (!namespace.is_empty()).then(|| namespace.into()), ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub fn sub(self, subresource: &'static str) -> Self {
        Self { subresource: Some(subresource), ..self }
    }

    pub fn group(&self) -> &'static str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn is_resource(&self) -> bool {
        !self.api_version.is_empty()
    }

    /// The subresource as a Role names it.
    pub fn role_subresource(&self) -> Option<&'static str> {
        self.subresource?.split('/').next()
    }

    /// `None` if a name would address some other path than its own.
    pub fn url(&self) -> Option<String> {
        if !self.is_resource() {
            return Some(self.plural.into());
        }
        let root = if self.group().is_empty() { "api" } else { "apis" };
        let mut url = format!("/{root}/{}", self.api_version);
        if let Some(namespace) = &self.namespace {
            url += &format!("/namespaces/{}", segment(namespace)?);
        }
        url += &format!("/{}", self.plural);
        if let Some(name) = &self.name {
            url += &format!("/{}", segment(name)?);
        }
        Some(self.subresource.iter().fold(url, |url, subresource| format!("{url}/{subresource}")))
    }
}

/// As in a Role, then the object: `deployments.apps web in namespace shop`.
impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.plural)?;
        let group = Some(self.group()).filter(|group| !group.is_empty());
        let parts = [
            (".", group),
            ("/", self.role_subresource()),
            (" ", self.name.as_deref()),
            (" in namespace ", self.namespace.as_deref()),
        ];
        parts
            .iter()
            .try_for_each(|(before, part)| part.map_or(Ok(()), |p| write!(f, "{before}{p}")))
    }
}

fn segment(name: &str) -> Option<PercentEncode<'_>> {
    (!matches!(name, "" | "." | "..") && !name.contains('/')).then(|| escape(name))
}

pub(crate) fn escape(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_reach_another_path() {
        let url = |name| Path::of(Kind::Node).named(name).url();
        assert_eq!(url("a?b#c").unwrap(), "/api/v1/nodes/a%3Fb%23c");
        assert_eq!([url(""), url(".."), url("a/status")], [None, None, None]);
    }
}
