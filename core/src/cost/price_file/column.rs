//! A price file's columns, under the names that people give them.

use super::Cell;
use crate::{Result, diagnostics::nearest};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Column {
    Item,
    Region,
    Hourly,
    SpotHourly,
    Monthly,
    SpotMonthly,
    Currency,
    Count,
    Discount,
    Expires,
    Shared,
}

const NAMES: [(Column, &str); 7] = [
    (Column::Item, "item"),
    (Column::Region, "region"),
    (Column::Hourly, "hourly"),
    (Column::SpotHourly, "spot_hourly"),
    (Column::Monthly, "monthly"),
    (Column::SpotMonthly, "spot_monthly"),
    (Column::Currency, "currency"),
];

/// These mean something only in a commitment's row. In any other, they are the user's own notes.
const TERMS: [(Column, &str); 4] = [
    (Column::Count, "count"),
    (Column::Discount, "discount"),
    (Column::Expires, "expires"),
    (Column::Shared, "shared"),
];

impl Column {
    /// Goes by the letters alone, so `Spot price ($/hour)` is `spot_hourly`.
    pub fn named(heading: &str) -> Option<Self> {
        let mut name = heading.to_lowercase();
        name.retain(|c| c.is_alphanumeric() || matches!(c, '€' | '£' | '¥' | '₹'));
        match name.as_str() {
            "item" | "type" | "machine" | "machinetype" | "instancetype" => {
                return Some(Self::Item);
            }
            "region" | "location" => return Some(Self::Region),
            "currency" => return Some(Self::Currency),
            "count" | "quantity" | "qty" => return Some(Self::Count),
            "discount" | "discountpercent" => return Some(Self::Discount),
            "expires" | "expiry" | "expirydate" | "enddate" => return Some(Self::Expires),
            "shared" => return Some(Self::Shared),
            "" | "per" => return None,
            _ => {}
        }
        for filler in ["ondemand", "price", "cost", "rate", "usd", "per"] {
            name = name.replace(filler, "");
        }
        match (name.contains("spot"), name.replace("spot", "").as_str()) {
            (false, "" | "h" | "hr" | "hour" | "hourly") => Some(Self::Hourly),
            (true, "" | "h" | "hr" | "hour" | "hourly") => Some(Self::SpotHourly),
            (false, "mo" | "month" | "monthly") => Some(Self::Monthly),
            (true, "mo" | "month" | "monthly") => Some(Self::SpotMonthly),
            _ => None,
        }
    }

    /// `None` for a column of the user's own, such as a note. One that looks misspelt,
    /// or that is `taken` already, is refused: passing over it would give wrong prices.
    pub fn read(heading: &Cell, mut taken: impl Iterator<Item = Self>) -> Result<Option<Self>> {
        let Some(column) = Self::named(&heading.text) else {
            return match nearest(&heading.text, NAMES.map(|(_, name)| name)) {
                Some(meant) => Err(heading
                    .error(format!("there is no column {:?}", heading.text))
                    .with_help(format!("did you mean {meant}?"))),
                None => Ok(None),
            };
        };
        if !column.is_term() && taken.any(|other| other == column) {
            return Err(heading
                .error(format!("{:?} is a second {} column", heading.text, column.name()))
                .with_help("remove or rename one of the two"));
        }
        Ok(Some(column))
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().chain(&TERMS).find(|(column, _)| *column == self).map_or("", |(_, name)| name)
    }

    pub fn is_amount(self) -> bool {
        matches!(self, Self::Hourly | Self::SpotHourly | Self::Monthly | Self::SpotMonthly)
    }

    pub fn is_term(self) -> bool {
        TERMS.iter().any(|(column, _)| *column == self)
    }
}
