//! Quantities and selectors against the answers of apimachinery.
#![allow(clippy::unwrap_used)]

use poolwright_core::{Labels, Quantity, Selector};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, from_value};

fn lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn quantity(text: &Value) -> Quantity {
    from_value(text.clone()).unwrap()
}

#[test]
fn quantities_parse_and_print_as_in_go() {
    for case in lines(include_str!("vectors/quantity.jsonl")) {
        let parsed = from_value::<Quantity>(case["text"].clone());
        assert_eq!(parsed.is_ok(), case["valid"], "{case}");
        if let Ok(parsed) = parsed {
            assert_eq!(parsed.to_string(), case["canonical"], "{case}");
            assert_eq!(parsed, quantity(&case["decimal"]), "{case}");
        }
    }
}

#[test]
fn quantities_add_and_compare_as_in_go() {
    for case in lines(include_str!("vectors/quantity-sum.jsonl")) {
        let (a, b) = (quantity(&case["a"]), quantity(&case["b"]));
        assert_eq!((a + b).to_string(), case["sum"], "{case}");
        assert_eq!(a.cmp(&b) as i64, case["cmp"], "{case}");
    }
}

#[test]
fn a_typed_quantity_needs_digits_and_a_sane_size() {
    for text in ["Mi", "-", ".", "e3", "1e28", "1e2147483647", "1e99999999999"] {
        assert_eq!(text.parse::<Quantity>().unwrap_err().code(), "invalid-quantity", "{text}");
    }
    for (text, canonical) in
        [("1e-2147483648", "1e-9"), ("0e2147483647", "0"), ("9Ei", "9223372036854775807")]
    {
        assert_eq!(text.parse::<Quantity>().unwrap().to_string(), canonical);
    }
}

#[test]
fn selectors_match_as_in_go() {
    let mut cases = lines(include_str!("vectors/selector.jsonl"));
    let subjects: Vec<Labels> = from_value(cases.next().unwrap()["labels"].clone()).unwrap();
    for case in cases {
        let parsed = case["selector"].as_str().unwrap().parse::<Selector>();
        assert_eq!(parsed.is_ok(), case["valid"], "{case}");
        if let Ok(selector) = parsed {
            let matches = (0..subjects.len()).filter(|&index| selector.matches(&subjects[index]));
            assert_eq!(Value::from_iter(matches), case["matches"], "{case}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_printed_quantity_parses_to_itself(text in r"-?[0-9]{1,8}(\.[0-9]{0,12})?([numkMGTPE]|[KMGTP]i|e-?[0-9])?") {
        let parsed: Quantity = text.parse().unwrap();
        prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
    }

    #[test]
    fn a_printed_selector_parses_to_itself(
        parts in prop::collection::vec(r"![a-c]|(in|[a-c])(|!?=[xy]?|[<>][0-9]| (not)?in \([xy]?(,[xy]?){0,2}\))", 0..4)
    ) {
        let parsed: Selector = parts.join(",").parse().unwrap();
        prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
    }
}
