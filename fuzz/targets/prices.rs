//! No price file makes its reader panic.
#![no_main]

use poolwright_core::cost::{Pricing, Rates};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for head in ["", "item;hourly;spot_hourly\n", "prices:\n- "] {
        let mut pricing = Pricing::default();
        pricing.prices.push([head, text].concat());
        let _ = Rates::new(&pricing);
    }
});
