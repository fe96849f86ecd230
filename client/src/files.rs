//! Reading small files whole, and replacing them in one step.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

use poolwright_core::{Error, ErrorKind, Result, codes, steps::secrecy, text};

const MAX_BYTES: u64 = 256 << 20;

/// How messages name a file. What names no file may be a credential, given in a path's place.
pub fn display_name(path: &Path) -> String {
    let name = path.display().to_string();
    let is_doubtful = name.contains('\n') || secrecy::may_be_credential(&name);
    match name.as_str() {
        "-" => "stdin".into(),
        _ if is_doubtful && !path.exists() => secrecy::WITHHELD.into(),
        _ => name,
    }
}

/// A file's bytes, up to 256 MiB. `-` is stdin.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut take = |source: &mut dyn Read| source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let length = match path.to_str() {
        Some("-") => take(&mut io::stdin().lock()),
        _ => File::open(path).and_then(|mut file| take(&mut file)),
    };
    if length.map_err(|error| unreadable(path, error))? as u64 > MAX_BYTES {
        return Err(Error::input(codes::INPUT_TOO_LARGE, "is larger than 256 MiB")
            .in_file(display_name(path)));
    }
    Ok(bytes)
}

/// A file's text, whether it was saved as UTF-8 or UTF-16. `-` is stdin.
pub fn read_text(path: &Path) -> Result<String> {
    text::decode(&read(path)?).map(String::from).map_err(|error| error.in_file(display_name(path)))
}

/// Replaces a file in one step, so that a failure leaves the old one intact. Its permissions stay,
/// and so does a link that leads to it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let write = || {
        let folder =
            target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref());
        // Opened by hand so that a new file gets the usual permissions, not a temporary file's.
        let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&target).map(drop).map_err(io::Error::from)
    };
    write().map_err(|error| {
        Error::new(
            ErrorKind::Incomplete,
            codes::UNWRITABLE_FILE,
            format!("cannot be written: {error}"),
        )
        .in_file(display_name(path))
        .with_source(error)
    })
}

pub(crate) fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::input(codes::UNREADABLE_FILE, format!("cannot be read: {error}"))
        .in_file(display_name(path))
        .with_source(error)
}
