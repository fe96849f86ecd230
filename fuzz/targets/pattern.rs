//! A pattern that is accepted also compiles, which its second choice shows by matching.
#![no_main]

use poolwright_core::priorities::{PrioritiesRequest, rank};

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    let ranked = |pattern: String| {
        let text = format!("1: [{}]", serde_json::Value::from(pattern));
        rank(None, &PrioritiesRequest::default().text(text).groups(["gke-Pöol_1", "a"]))
    };
    if ranked(pattern.into()).is_ok()
        && let Ok(ranking) = ranked(format!("^a$|{pattern}"))
    {
        assert!(ranking.is_decided);
    }
});
