//! Whatever parses prints as something that parses to the same.
#![no_main]

use poolwright_core::taints::Taint;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(parsed) = text.parse::<Taint>() {
        assert_eq!(parsed.to_string().parse::<Taint>(), Ok(parsed));
    }
});
