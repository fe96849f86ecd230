//! What `--write-patches` does.

use std::{fs, path::Path};

use poolwright_client::files;
use poolwright_core::{Error, Result, codes, scale_down::PatchFile, text::counted};

/// Gives a sentence that says what was written. It writes nothing into a folder that has other
/// files, which could be a repository's own.
pub fn write(folder: &Path, patches: &[PatchFile]) -> Result<String> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        let error = Error::input(codes::INVALID_ARGUMENT, "the folder is not empty")
            .with_help("name a new or empty folder for the patches");
        return Err(error.in_file(files::display_name(folder)));
    }
    // If this fails, so does the first file, which says why.
    let _ = fs::create_dir_all(folder);
    for patch in patches {
        files::replace(&folder.join(&patch.name), patch.text.as_bytes())?;
    }
    Ok(format!("Wrote {} to {}.", counted(patches.len(), "file"), folder.display()))
}
