//! Dollars, for people.

use poolwright_core::cost::HOURS_PER_MONTH;
pub use poolwright_core::text::{hourly_money, money};

/// The two cells of a price: an hour of it, and a month.
pub fn hourly_and_monthly(hourly: Option<f64>) -> [String; 2] {
    match hourly {
        Some(hourly) => [hourly_money(hourly), money(hourly * HOURS_PER_MONTH)],
        None => ["unpriced".into(), "-".into()],
    }
}
