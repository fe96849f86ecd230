//! What Prometheus' query API answers.

use compact_str::CompactString as Str;
use serde::Deserialize;

/// Why a query has no answer.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// It takes more samples or time than the server allows, which a shorter window may not.
    TooLarge(String),
    /// The server says this.
    Failed(String),
    /// Something else than the query API has answered, such as a proxy or a page to log in on.
    Foreign,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    status: Str,
    data: Option<Data>,
    #[serde(default)]
    error_type: Str,
    #[serde(default)]
    error: String,
    warnings: Option<Vec<String>>,
    /// VictoriaMetrics' word for what others put in `warnings`.
    #[serde(default)]
    is_partial: bool,
}

#[derive(Deserialize)]
struct Data {
    result: Option<Vec<Series>>,
}

#[derive(Deserialize)]
pub(super) struct Series {
    pub metric: SeriesLabels,
    value: Option<Point>,
    #[serde(default)]
    values: Vec<Point>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SeriesLabels {
    pub namespace: Str,
    pub pod: Str,
    pub container: Str,
    pub owner_kind: Str,
    pub owner_name: Str,
}

#[derive(Deserialize)]
struct Point(f64, Str);

impl Series {
    /// Each time with its value, where that is an amount. `NaN` is not.
    pub fn points(&self) -> impl Iterator<Item = (i64, f64)> {
        self.value.iter().chain(&self.values).filter_map(|Point(time, value)| {
            let value = value.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0)?;
            Some((*time as i64, value))
        })
    }

    pub fn value(&self) -> Option<f64> {
        Some(self.points().next()?.1)
    }
}

/// The series of an answer, and whether some may be missing.
pub(super) fn parse(body: &[u8]) -> Result<(Vec<Series>, bool), Refusal> {
    let reply: Reply = serde_json::from_slice(body).map_err(|_| Refusal::Foreign)?;
    match (&*reply.status, &*reply.error_type, reply.data) {
        ("success", _, Some(data)) => {
            // Before version 3, hints about a query's style came as warnings too.
            let mut warnings = reply.warnings.iter().flatten();
            let is_partial = reply.is_partial || warnings.any(|it| !it.starts_with("PromQL info"));
            Ok((data.result.unwrap_or_default(), is_partial))
        }
        ("error", "execution" | "timeout" | "422", _) => Err(Refusal::TooLarge(reply.error)),
        ("error", ..) => Err(Refusal::Failed(reply.error)),
        _ => Err(Refusal::Foreign),
    }
}
