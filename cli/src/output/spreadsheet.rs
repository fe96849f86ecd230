//! CSV in which no cell can be taken for a formula.

use std::io;

use poolwright_core::Result;

pub fn csv(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    super::write(|out| {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(header).map_err(io_error)?;
        for row in rows {
            writer.write_record(row.into_iter().map(as_text)).map_err(io_error)?;
        }
        writer.flush()
    })
}

/// Keeps the kind of an I/O error, by which a closed pipe is told from a failure.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// An empty cell for what is unknown.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn as_text(cell: String) -> String {
    let cell = super::clean(&cell);
    // Where lists are split at semicolons, what follows one starts a cell too.
    let quoted = cell.split_inclusive([';', '\t']).map(|part| {
        let is_formula = part.trim_start().starts_with(['=', '+', '-', '@']);
        [if is_formula { "'" } else { "" }, part].concat()
    });
    quoted.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_become_text() {
        let cells = ["=1+1", " @x", "a;-b", "web-0", "0.5"].map(|cell| super::as_text(cell.into()));
        assert_eq!(cells, ["'=1+1", "' @x", "a;'-b", "web-0", "0.5"]);
    }
}
