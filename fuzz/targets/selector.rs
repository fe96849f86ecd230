//! Whatever parses prints as something that parses to the same.
#![no_main]

use poolwright_core::Selector;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(parsed) = text.parse::<Selector>() {
        assert_eq!(parsed.to_string().parse::<Selector>(), Ok(parsed));
    }
});
