//! Dollars, as messages write them.

/// Whole dollars, as `$1,370`, or cents too below $100.
#[doc(hidden)]
pub fn money(dollars: f64) -> String {
    let has_cents = dollars != 0.0 && dollars.abs() < 99.995;
    with_decimals(dollars, if has_cents { 2 } else { 0 })
}

/// A price an hour, as `$0.1340`.
#[doc(hidden)]
pub fn hourly_money(dollars: f64) -> String {
    with_decimals(dollars, 4)
}

/// What so many things cost, of which some may have no price: `at least $140`, or `unknown`.
pub(crate) fn money_for(dollars: f64, count: usize, unpriced: usize) -> String {
    match unpriced {
        0 => money(dollars),
        _ if unpriced < count => format!("at least {}", money(dollars)),
        _ => "unknown".into(),
    }
}

fn with_decimals(dollars: f64, decimals: usize) -> String {
    let mut figure = format!("{:.decimals$}", dollars.abs());
    let whole = figure.find('.').unwrap_or(figure.len());
    for at in (1..whole).rev().skip(2).step_by(3) {
        figure.insert(at, ',');
    }
    let is_negative = dollars < 0.0 && figure.contains(|c| matches!(c, '1'..='9'));
    format!("{}${figure}", if is_negative { "-" } else { "" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn amounts_are_grouped_and_rounded() {
        let amounts = [0.0, 7.304, 99.999, 1370.4, -123_456.0, 1_234_567.0, -0.001];
        let texts = ["$0", "$7.30", "$100", "$1,370", "-$123,456", "$1,234,567", "$0.00"];
        assert_eq!(amounts.map(super::money), texts);
        assert_eq!(super::hourly_money(1234.5), "$1,234.5000");
    }
}
