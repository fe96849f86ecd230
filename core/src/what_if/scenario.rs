//! What is to happen to the cluster, and its name.

use std::{collections::BTreeSet, fmt, str::FromStr};

use crate::{Error, Result, codes, diagnostics::nearest};

const EACH: &str = "each";

/// It is written as the flags of `what-if` are, such as `hpa-max,lose-zone=us-east-1a`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Events {
    pub hpa_max: bool,
    pub lose_zone: Option<String>,
    pub lose_spot: bool,
    pub lose_nodes: Option<usize>,
}

impl Events {
    /// One scenario for each zone that it stands for, or else only itself.
    pub fn for_zones(&self, zones: &BTreeSet<&str>) -> Result<Vec<Self>> {
        let of = |zone: &&str| Self { lose_zone: Some((*zone).into()), ..self.clone() };
        let (message, help): (String, String) = match self.lose_zone.as_deref() {
            Some(_) if zones.is_empty() => (
                "no node has a zone".into(),
                "label the nodes with topology.kubernetes.io/zone".into(),
            ),
            Some(EACH) => return Ok(zones.iter().map(of).collect()),
            Some(zone) if !zones.contains(zone) => {
                let all = || {
                    format!(
                        "give one of {}, or {EACH}",
                        Vec::from_iter(zones.iter().copied()).join(", ")
                    )
                };
                let help = nearest(zone, zones.iter().copied())
                    .map_or_else(all, |it| format!("did you mean {it}?"));
                (format!("no node is in the zone {zone:?}"), help)
            }
            _ => return Ok(vec![self.clone()]),
        };
        Err(Error::input(codes::INVALID_ARGUMENT, message).with_help(help))
    }
}

impl fmt::Display for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.hpa_max.then(|| "hpa-max".into()),
            self.lose_zone.as_ref().map(|zone| format!("lose-zone={zone}")),
            self.lose_spot.then(|| "lose-spot".into()),
            self.lose_nodes.map(|count| format!("lose-nodes={count}")),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(","))
    }
}

impl FromStr for Events {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut events = Self::default();
        for part in text.split(',').map(str::trim) {
            let (name, value) =
                part.split_once('=').map_or((part, None), |(name, value)| (name, Some(value)));
            let count = value.map_or(Some(1), |value| value.parse().ok());
            match (name, value) {
                ("hpa-max", None) => events.hpa_max = true,
                ("lose-spot", None) => events.lose_spot = true,
                ("lose-zone", _) if events.lose_zone.is_none() => {
                    events.lose_zone = Some(value.unwrap_or(EACH).into())
                }
                ("lose-nodes", _) if count.is_some() => events.lose_nodes = count,
                _ => {
                    return Err(Error::input(codes::INVALID_ARGUMENT, format!("{text:?} is not a scenario")).with_help(
                        "give lose-zone, lose-zone=ZONE, lose-nodes=N, lose-spot or hpa-max, with commas between those that happen together",
                    ));
                }
            }
        }
        Ok(events)
    }
}
