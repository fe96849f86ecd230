//! Amounts by resource name, as in a container's requests or a node's capacity.

use std::{collections::BTreeMap, fmt};

use compact_str::CompactString as Str;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Quantity;

pub(crate) const CPU: &str = "cpu";
pub(crate) const MEMORY: &str = "memory";
pub(crate) const PODS: &str = "pods";
pub(crate) const EPHEMERAL_STORAGE: &str = "ephemeral-storage";
pub(crate) const GPU: &str = "nvidia.com/gpu";

/// Sorted by name. A vector, because there are only ever a few.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Resources(Vec<(Str, Quantity)>);

impl Resources {
    pub fn get(&self, name: &str) -> Option<Quantity> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, amount)| *amount)
    }

    /// The amount of `name`, or zero.
    pub fn amount(&self, name: &str) -> Quantity {
        self.get(name).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount))
    }

    pub fn set(&mut self, name: &str, amount: Quantity) {
        self.update(name, |_| amount);
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(known, _)| known != name);
    }

    pub fn add(&mut self, other: &Self) {
        for (name, more) in other.iter() {
            self.update(name, |amount| amount + more);
        }
    }

    /// Raises each amount to at least `other`'s.
    pub fn raise_to(&mut self, other: &Self) {
        for (name, minimum) in other.iter() {
            self.update(name, |amount| amount.max(minimum));
        }
    }

    fn update(&mut self, name: &str, change: impl FnOnce(Quantity) -> Quantity) {
        match self.0.binary_search_by(|(known, _)| known.as_str().cmp(name)) {
            Ok(index) => self.0[index].1 = change(self.0[index].1),
            Err(index) => self.0.insert(index, (name.into(), change(Quantity::default()))),
        }
    }
}

impl Serialize for Resources {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Resources {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ResourcesVisitor)
    }
}

struct ResourcesVisitor;

impl<'de> de::Visitor<'de> for ResourcesVisitor {
    type Value = Resources;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of quantities")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Resources, A::Error> {
        let mut amounts: Vec<(Str, Quantity)> = Vec::with_capacity(2);
        while let Some(entry) = map.next_entry()? {
            amounts.push(entry);
        }
        if !amounts.is_sorted_by(|a, b| a.0 < b.0) {
            amounts = BTreeMap::from_iter(amounts).into_iter().collect();
        }
        Ok(Resources(amounts))
    }
}
