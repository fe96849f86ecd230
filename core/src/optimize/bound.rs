//! The cheapest cover of a demand by fractions of machines, which no real packing can beat.
//!
//! This is a linear program with a handful of constraints. Its dual starts out feasible, so a few
//! steps of the simplex method solve it.

const TOLERANCE: f64 = 1e-9;
/// Far more than so small a program takes. Stopping early would only weaken the bound.
const MOST_STEPS: usize = 500;

pub(super) struct Cover<const N: usize> {
    pub cost: f64,
    /// How many of each machine it takes.
    pub counts: Vec<f64>,
    /// What one more unit of each resource would cost.
    pub prices: [f64; N],
}

/// Each machine is its price, which is above zero, and its room.
pub(super) fn cheapest_cover<const N: usize>(
    machines: &[(f64, [f64; N])],
    demand: &[f64; N],
) -> Cover<N> {
    // The unknowns are what the whole demand for each resource is worth. No machine's room may be worth more than its price.
    let share =
        |room: &[f64; N], at: usize| if demand[at] > 0.0 { room[at] / demand[at] } else { 0.0 };
    let mut rows: Vec<[f64; N]> =
        machines.iter().map(|(_, room)| std::array::from_fn(|at| share(room, at))).collect();
    let mut limits: Vec<f64> = machines.iter().map(|(price, _)| *price).collect();
    let mut gains = demand.map(|amount| if amount > 0.0 { 1.0 } else { 0.0 });
    // Resources are numbered first, and then machines.
    let mut of_column: [usize; N] = std::array::from_fn(|at| at);
    let mut of_row: Vec<usize> = (N..N + machines.len()).collect();
    let mut cost = 0.0;

    for _ in 0..MOST_STEPS {
        let Some(column) =
            (0..N).filter(|&at| gains[at] > TOLERANCE).min_by_key(|&at| of_column[at])
        else {
            break;
        };
        let ratio = |row: usize| limits[row] / rows[row][column];
        let bounding = (0..rows.len()).filter(|&row| rows[row][column] > TOLERANCE);
        let Some(row) = bounding.min_by(|&a, &b| ratio(a).total_cmp(&ratio(b))) else { break };

        let pivot = std::mem::replace(&mut rows[row][column], 1.0);
        rows[row] = rows[row].map(|entry| entry / pivot);
        limits[row] /= pivot;
        let (pivot_row, pivot_limit) = (rows[row], limits[row]);
        let eliminate = |entries: &mut [f64; N]| {
            let factor = std::mem::take(&mut entries[column]);
            *entries = std::array::from_fn(|at| entries[at] - factor * pivot_row[at]);
            factor * pivot_limit
        };
        for other in (0..rows.len()).filter(|&other| other != row) {
            limits[other] -= eliminate(&mut rows[other]);
        }
        cost += eliminate(&mut gains);
        std::mem::swap(&mut of_column[column], &mut of_row[row]);
    }

    let mut cover = Cover { cost, counts: vec![0.0; machines.len()], prices: [0.0; N] };
    for (unknown, gain) in of_column.into_iter().zip(gains).filter(|(unknown, _)| *unknown >= N) {
        cover.counts[unknown - N] = (-gain).max(0.0);
    }
    for (unknown, worth) in of_row.into_iter().zip(limits).filter(|(unknown, _)| *unknown < N) {
        cover.prices[unknown] = worth / demand[unknown];
    }
    cover
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_mixes_machines_where_that_is_cheaper() {
        let machines = [(3.0, [4.0, 1.0]), (3.0, [1.0, 4.0]), (5.0, [3.0, 3.0])];
        let cover = super::cheapest_cover(&machines, &[14.0, 11.0]);
        let rounded = |amount: f64| (amount * 1e6).round() / 1e6;
        assert_eq!(rounded(cover.cost), 15.0);
        assert_eq!(Vec::from_iter(cover.counts.into_iter().map(rounded)), [3.0, 2.0, 0.0]);
        assert_eq!(cover.prices.map(rounded), [0.6, 0.6]);
    }
}
