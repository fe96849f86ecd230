//! Which cloud a region belongs to.

use super::card::CARD;
use crate::{Error, Result, codes, diagnostics::nearest, machine_types::Provider};

/// The cloud that has this region. It has to be `expected`, if that is given.
pub(crate) fn provider_of(region: &str, expected: Option<Provider>) -> Result<Provider> {
    let providers =
        Provider::ALL.into_iter().filter(|it| expected.is_none_or(|expected| expected == *it));
    if let Some(provider) = providers.clone().find(|it| CARD.regions(*it).contains(region)) {
        return Ok(provider);
    }
    let known: Vec<_> = providers.flat_map(|provider| CARD.regions(provider)).collect();
    let help = match (nearest(region, known.iter().copied()), expected) {
        (Some(nearest), _) => format!("did you mean {nearest}?"),
        (None, Some(_)) => format!("the regions are: {}", known.join(", ")),
        (None, None) => "give a region of Google Cloud, AWS or Azure, such as us-central1".into(),
    };
    let of_provider = expected.map(|provider| format!(" of {provider}")).unwrap_or_default();
    let message = format!("there are no rates for a region {region:?}{of_provider}");
    Err(Error::input(codes::UNKNOWN_REGION, message).with_help(help))
}
