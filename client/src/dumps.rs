//! Reads files into a snapshot.

use std::{fs::File, path::Path};

use poolwright_core::{
    Error, Result, Snapshot, codes,
    snapshot::{SnapshotBuilder, SnapshotOptions},
};
use walkdir::{DirEntry, WalkDir};

use crate::files::{display_name, unreadable};

/// Reads files that `poolwright snapshot`, `kubectl get -o json|yaml` or `kubectl cluster-info dump`
/// wrote. `-` is stdin, and a folder stands for the manifests in it and below it.
pub fn read_files(paths: &[impl AsRef<Path>], options: &SnapshotOptions) -> Result<Snapshot> {
    let mut builder = SnapshotBuilder::default();
    for path in paths.iter().map(AsRef::as_ref) {
        match path.to_str() {
            Some("-") => builder
                .read(std::io::stdin().lock())
                .map_err(|error| error.in_file(display_name(path)))?,
            _ if path.is_dir() => read_folder(&mut builder, path)?,
            _ => read_file(&mut builder, path)?,
        }
    }
    builder.finish(options)
}

fn read_file(builder: &mut SnapshotBuilder, path: &Path) -> Result<()> {
    let file = File::open(path).map_err(|error| unreadable(path, error))?;
    builder.read(file).map_err(|error| error.in_file(display_name(path)))
}

fn read_folder(builder: &mut SnapshotBuilder, folder: &Path) -> Result<()> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut has_read = false;
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let path = entry.map_err(|error| unreadable(folder, error.into()))?.into_path();
        let name = path.to_string_lossy().to_lowercase();
        let is_manifest = [".json", ".yaml", ".yml"]
            .iter()
            .any(|end| name.trim_end_matches(".gz").ends_with(end));
        match (is_manifest && path.is_file()).then(|| read_file(builder, &path)) {
            Some(Ok(())) => has_read = true,
            // A folder of manifests also holds values files and the like.
            Some(Err(error))
                if matches!(error.code(), codes::NOT_KUBERNETES | codes::EMPTY_INPUT) =>
            {
                tracing::warn!(
                    "passing over {}, which holds no Kubernetes objects",
                    display_name(&path)
                );
            }
            Some(Err(error)) => return Err(error),
            None => {}
        }
    }
    let empty = || {
        Error::input(codes::EMPTY_INPUT, "the folder holds no JSON or YAML manifests")
            .in_file(display_name(folder))
    };
    has_read.then_some(()).ok_or_else(|| {
        empty().with_help(
            "give the folder that `kubectl cluster-info dump` wrote, or the files themselves",
        )
    })
}
