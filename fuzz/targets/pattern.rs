//! A pattern that is accepted also compiles, which its second choice shows by matching.
#![no_main]

use poolwright_core::priorities::{PrioritiesRequest, rank};

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    let ranked = |pattern: String| {
        let mut request = PrioritiesRequest::default();
        request.text = Some(format!("1: [{}]", serde_json::Value::from(pattern)));
        request.groups = vec!["gke-Pöol_1".into(), "a".into()];
        rank(None, &request)
    };
    if ranked(pattern.into()).is_ok()
        && let Ok(ranking) = ranked(format!("^a$|{pattern}"))
    {
        assert!(ranking.is_decided);
    }
});
