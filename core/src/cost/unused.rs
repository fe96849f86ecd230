//! Warns of the rows of price files that were probably meant to apply, and do not.

use std::collections::BTreeSet;

use super::{Bill, Rates, bill::day_of, card::CARD, provider_of, usage::family_of};
use crate::{
    Finding, Snapshot, codes,
    diagnostics::{nearest, some_of},
    machine_types::{MachineType, Provider},
    snapshot::Node,
};

impl Rates {
    pub(crate) fn unused(&self, snapshot: &Snapshot, bill: &Bill<'_>) -> Vec<Finding> {
        let mut findings = self.unused_pools(snapshot);
        findings.extend(self.unknown_items(snapshot));
        findings.extend(self.unknown_regions(snapshot));
        for commitment in self.commitments.iter().filter(|it| !bill.has_commitment(it)) {
            let item = &commitment.item;
            findings.push(if commitment.expires < day_of(snapshot) {
                unused(format!("{item} expired on {}", commitment.expires))
                    .with_help("remove its row, or give the new date if it was renewed")
            } else {
                let region = &commitment.region;
                let place = if region.is_empty() { "its cloud" } else { region };
                let message = format!("{item} is left out, as no priced node is in {place}");
                match provider_of(region, None) {
                    Err(error) if !region.is_empty() => {
                        unused(message).with_help(error.help().unwrap_or_default())
                    }
                    _ => Finding::info(codes::PRICE_UNUSED, message),
                }
            });
        }
        findings
    }

    fn unused_pools(&self, snapshot: &Snapshot) -> Vec<Finding> {
        let items: BTreeSet<_> = self.files.iter().flat_map(|file| file.rates.keys()).collect();
        let pools = snapshot.pool_names();
        let has_no_price = |pool: &&str| !items.contains(&format!("pool/{}", pool.to_lowercase()));
        let mut findings = Vec::new();
        for item in &items {
            let Some(name) = item.strip_prefix("pool/") else { continue };
            if let Some(pool) = pools.iter().find(|pool| pool.eq_ignore_ascii_case(name)) {
                findings.extend(self.uncovered_market(snapshot, pool, item));
            } else if let Some(nearest) = nearest(name, pools.iter().copied().filter(has_no_price))
            {
                let finding = unused(format!("{item} names no pool"));
                findings.push(finding.with_help(format!("did you mean {nearest}?")));
            }
        }
        findings
    }

    /// Warns if a node of `pool` is in a market for which `item` has no rate.
    fn uncovered_market(&self, snapshot: &Snapshot, pool: &str, item: &str) -> Option<Finding> {
        let mut markets = snapshot.nodes_of(pool).ok()?.into_iter().map(Node::market);
        let message =
            markets.find(|market| self.given(item, *market).is_none())?.missing_rate(item);
        let help = "spot nodes take spot_hourly or spot_monthly; an empty region means every one";
        Some(unused(format!("your prices have {message}")).with_help(help))
    }

    /// Each item and region that the user wrote. A cloud's own list has many that we do not know.
    fn own_rows(&self) -> impl Iterator<Item = (&str, &str)> {
        let rates = self.files.iter().filter(|file| !file.is_list).flat_map(|file| &file.rates);
        rates.flat_map(|(item, regions)| regions.keys().map(move |region| (&**item, &**region)))
    }

    fn unknown_items(&self, snapshot: &Snapshot) -> Option<Finding> {
        self.own_rows().next()?;
        let mut known = BTreeSet::new();
        for machine in Provider::ALL.into_iter().flat_map(MachineType::all) {
            known.insert(format!("machine/{}", machine.name.to_lowercase()));
            known.insert(format!("family/{}", family_of(machine)));
        }
        for node in &snapshot.nodes {
            known.extend(node.machine_type().map(|it| format!("machine/{}", it.to_lowercase())));
            known.extend(node.accelerator().map(|it| format!("gpu/{}", it.to_lowercase())));
        }
        let is_unknown = |item: &&str| match item.split('/').collect::<Vec<_>>()[..] {
            _ if known.contains(*item) || CARD.lists(item) => false,
            ["machine", name] => MachineType::find(name).is_none(),
            ["family", name, _] => {
                !known.contains(&format!("family/{}", name.split('-').next().unwrap_or(name)))
            }
            ["gpu", _] => true,
            _ => false,
        };
        let items: BTreeSet<_> = self.own_rows().map(|(item, _)| item).filter(is_unknown).collect();
        let bare = |item: &str| item.trim_start_matches("machine/").to_owned();
        let known: Vec<_> = known.iter().map(|it| bare(it)).collect();
        let items: Vec<_> = items.into_iter().map(bare).collect();
        let help = match nearest(items.first()?, known.iter().map(String::as_str)) {
            Some(nearest) => format!("did you mean {nearest}?"),
            None => "`poolwright machines` lists the machine types".into(),
        };
        let message =
            format!("your prices name what no node or cloud is known to have: {}", some_of(&items));
        Some(unused(message).with_help(help))
    }

    fn unknown_regions(&self, snapshot: &Snapshot) -> Option<Finding> {
        let rows = self.own_rows().filter(|(item, _)| !item.starts_with("pool/"));
        let mut regions: BTreeSet<_> = rows.map(|(_, region)| region).collect();
        regions.retain(|region| {
            !region.is_empty()
                && provider_of(region, None).is_err()
                && snapshot.nodes.iter().all(|node| node.region() != Some(region))
        });
        let help = provider_of(regions.first()?, None).err()?.help()?.to_owned();
        let regions: Vec<_> = regions.into_iter().map(String::from).collect();
        let message = format!("your prices name a region that is unknown: {}", some_of(&regions));
        Some(unused(message).with_help(help))
    }
}

fn unused(message: String) -> Finding {
    Finding::warning(codes::PRICE_UNUSED, message)
}
