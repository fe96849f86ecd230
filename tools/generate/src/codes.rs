//! Lists the codes of findings and errors, from the files that declare them.

use std::{collections::BTreeSet, fs, io, path::Path};

const FOLDER: &str = "core/src/diagnostics/codes";

pub fn all(root: &Path) -> io::Result<BTreeSet<String>> {
    let mut codes = BTreeSet::new();
    for file in fs::read_dir(root.join(FOLDER))? {
        codes.extend(fs::read_to_string(file?.path())?.lines().filter_map(declared_code));
    }
    Ok(codes)
}

/// The code in a line such as `BARE_POD = "bare-pod";`.
fn declared_code(line: &str) -> Option<String> {
    let (constant, code) = line.trim().strip_suffix("\";")?.split_once(" = \"")?;
    (!constant.contains(' ')).then(|| code.to_owned())
}
