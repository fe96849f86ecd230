//! The lines in which two texts differ.

use std::ops::Range;

use similar::{
    DiffOp, DiffTag,
    algorithms::{Capture, Replace, myers},
};

const CONTEXT_LINES: usize = 3;

/// `similar::TextDiff` would bring all of that crate's algorithms into the Wasm module.
fn steps(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut hook = Replace::new(Capture::new());
    let Ok(()) = myers::diff_deadline_raw(&mut hook, old, 0..old.len(), new, 0..new.len(), None);
    hook.into_inner().into_ops()
}

/// The runs of whole lines that differ, as byte ranges of the old and of the new text.
pub(super) fn changed_lines(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let (mut old_at, mut new_at, mut runs) = (0, 0, Vec::new());
    for (tag, old_lines, new_lines) in steps(&old, &new).iter().map(DiffOp::as_tag_tuple) {
        let old_end = old_at + old[old_lines].iter().map(|line| line.len()).sum::<usize>();
        let new_end = new_at + new[new_lines].iter().map(|line| line.len()).sum::<usize>();
        if tag != DiffTag::Equal {
            runs.push((old_at..old_end, new_at..new_end));
        }
        (old_at, new_at) = (old_end, new_end);
    }
    runs
}

/// A unified diff, which is blind to line ends. Empty if no line differs.
pub(super) fn unified(name: &str, old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let (mut text, mut old_at, mut new_at) = (String::new(), 0, 0);
    for hunk in similar::group_diff_ops(steps(&old, &new), CONTEXT_LINES) {
        let (mut lines, mut old_count, mut new_count) = (String::new(), 0, 0);
        for (tag, old_lines, new_lines) in hunk.iter().map(DiffOp::as_tag_tuple) {
            if lines.is_empty() {
                (old_at, new_at) = (old_lines.start, new_lines.start);
            }
            (old_count, new_count) = (old_count + old_lines.len(), new_count + new_lines.len());
            let (mark, added) =
                if tag == DiffTag::Equal { (" ", &[][..]) } else { ("-", &new[new_lines]) };
            lines.extend(old[old_lines].iter().flat_map(|line| [mark, line, "\n"]));
            lines.extend(added.iter().flat_map(|line| ["+", line, "\n"]));
        }
        let span = |at: usize, count: usize| format!("{},{count}", at + count.min(1));
        text +=
            &format!("@@ -{} +{} @@\n{lines}", span(old_at, old_count), span(new_at, new_count));
    }
    if text.is_empty() { text } else { format!("--- {name}\n+++ {name}\n{text}") }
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
