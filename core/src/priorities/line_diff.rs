//! The lines in which two texts differ.

use std::ops::Range;

use similar::{
    DiffOp, DiffTag,
    algorithms::{Capture, Replace, myers},
};

const CONTEXT_LINES: usize = 3;

/// `similar::TextDiff` would bring all of that crate's algorithms into the Wasm module.
fn diff_ops(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut hook = Replace::new(Capture::new());
    let Ok(()) = myers::diff_deadline_raw(&mut hook, old, 0..old.len(), new, 0..new.len(), None);
    hook.into_inner().into_ops()
}

/// The runs of whole lines that differ, as byte ranges of the old and of the new text.
pub(super) fn changed_lines(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let old: Vec<_> = old.split_inclusive('\n').collect();
    let new: Vec<_> = new.split_inclusive('\n').collect();
    let mut runs = Vec::new();
    let mut old_at = 0;
    let mut new_at = 0;
    for op in diff_ops(&old, &new) {
        let old_end = old_at + byte_len(&old[op.old_range()]);
        let new_end = new_at + byte_len(&new[op.new_range()]);
        if op.tag() != DiffTag::Equal {
            runs.push((old_at..old_end, new_at..new_end));
        }
        old_at = old_end;
        new_at = new_end;
    }
    runs
}

fn byte_len(lines: &[&str]) -> usize {
    lines.iter().map(|line| line.len()).sum()
}

/// A unified diff that ignores line ends. Empty if no line differs.
pub(super) fn unified(name: &str, old: &str, new: &str) -> String {
    let old: Vec<_> = old.lines().collect();
    let new: Vec<_> = new.lines().collect();
    let groups = similar::group_diff_ops(diff_ops(&old, &new), CONTEXT_LINES);
    let hunks: String = groups.iter().map(|ops| hunk(ops, &old, &new)).collect();
    if hunks.is_empty() { hunks } else { format!("--- {name}\n+++ {name}\n{hunks}") }
}

fn hunk(ops: &[DiffOp], old: &[&str], new: &[&str]) -> String {
    let old_span = span(ops, DiffOp::old_range);
    let new_span = span(ops, DiffOp::new_range);
    let mut text = format!("@@ -{old_span} +{new_span} @@\n");
    for op in ops {
        if op.tag() == DiffTag::Equal {
            text += &prefixed(" ", &old[op.old_range()]);
        } else {
            text += &prefixed("-", &old[op.old_range()]);
            text += &prefixed("+", &new[op.new_range()]);
        }
    }
    text
}

/// One side of a hunk's header. A side with no lines names the line before it.
fn span(ops: &[DiffOp], side: fn(&DiffOp) -> Range<usize>) -> String {
    let start = ops.first().map_or(0, |op| side(op).start);
    let count: usize = ops.iter().map(|op| side(op).len()).sum();
    format!("{},{count}", start + count.min(1))
}

fn prefixed(mark: &str, lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [mark, line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_diff_is_as_patch_reads_it() {
        let diff = super::unified("f", "1\n2\n3\n4\n5\n6", "1\n2\n3\n4\nfive\n6\n7\n");
        assert_eq!(diff, "--- f\n+++ f\n@@ -2,5 +2,6 @@\n 2\n 3\n 4\n-5\n+five\n 6\n+7\n");
        assert_eq!(super::unified("f", "", "a"), "--- f\n+++ f\n@@ -0,0 +1,1 @@\n+a\n");
        assert_eq!(super::unified("f", "a", "a\n"), "");
    }
}
