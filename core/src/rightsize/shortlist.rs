//! The fewest edits that save as much as all of them.

use std::cmp::Reverse;

use super::sizing::Sizing;
use crate::Result;

/// Every edit that raises a request, and then as few of the others as are found to do. `cost` prices
/// a set of edits, and is asked about `tries` sets at most besides those of a binary search.
pub(super) fn shortlist<'s, 'a>(
    sizings: &'s [Sizing<'a>],
    tries: usize,
    mut cost: impl FnMut(&[&Sizing<'a>]) -> Result<f64>,
) -> Result<Vec<&'s Sizing<'a>>> {
    let mut edits: Vec<_> = sizings.iter().filter(|it| it.is_changed()).collect();
    edits.sort_by_key(|edit| (!edit.is_raised(), Reverse(edit.freed())));
    let raises = edits.partition_point(|edit| edit.is_raised());
    if raises == edits.len() {
        return Ok(edits);
    }
    let mut least = cost(&edits)?;
    let mut does = |edits: &[&Sizing<'a>]| {
        let own = cost(edits)?;
        least = least.min(own);
        Result::<_>::Ok(own <= least)
    };
    // Most often they save nothing at all, which the first try shows.
    let (mut too_few, mut enough, mut count) = (raises, edits.len(), raises);
    while too_few < enough {
        (too_few, enough) =
            if does(&edits[..count])? { (too_few, count) } else { (count + 1, enough) };
        count = too_few.midpoint(enough);
    }
    edits.truncate(enough);
    // A large edit may free nothing, in a pool that cannot shrink. The last one has just proved its worth.
    for at in (raises..enough.saturating_sub(1)).rev().take(tries) {
        let edit = edits.remove(at);
        if !does(&edits)? {
            edits.insert(at, edit);
        }
    }
    Ok(edits)
}
