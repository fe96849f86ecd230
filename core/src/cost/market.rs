//! What a rate depends on besides the item: the region, and whether it is for spot capacity.

/// Where and how something is bought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Market<'a> {
    /// Empty if unknown.
    pub region: &'a str,
    pub spot: bool,
}

impl Market<'_> {
    /// Says why `what` has no price.
    pub fn missing_rate(self, what: &str) -> String {
        let rate = if self.spot { "spot rate" } else { "rate" };
        match self.region {
            "" => format!("no {rate} for {what} without a region label"),
            region => format!("no {rate} for {what} in {region}"),
        }
    }
}

/// The region of a zone that is named as on GCP or AWS.
pub(super) fn region_of_zone(zone: &str) -> Option<&str> {
    let region = zone.strip_suffix(|c: char| c.is_ascii_lowercase())?;
    let region = region.strip_suffix('-').unwrap_or(region);
    region.ends_with(|c: char| c.is_ascii_digit()).then_some(region)
}
