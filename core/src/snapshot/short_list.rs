//! Reads the lists that every pod has, which mostly hold one item or two.
//!
//! serde would grow a vector and then shrink it, which keeps the allocator busy for a good part of
//! reading a large dump.

use std::fmt;

use serde::{Deserialize, Deserializer, de};

pub(super) fn all<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
) -> Result<Box<[T]>, D::Error> {
    only(input, |_| true)
}

pub(super) fn only<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    input: D,
    keep: fn(&T) -> bool,
) -> Result<Box<[T]>, D::Error> {
    input.deserialize_seq(Items(keep))
}

struct Items<T>(fn(&T) -> bool);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Items<T> {
    type Value = Box<[T]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Box<[T]>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if self.0(&item) {
                if items.len() < 2 {
                    items.reserve_exact(1);
                }
                items.push(item);
            }
        }
        Ok(items.into())
    }
}
