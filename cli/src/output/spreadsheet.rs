//! CSV in which no cell can be taken for a formula.

use poolwright_core::Result;

pub fn csv(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    super::write(|out| {
        let mut writer = csv::Writer::from_writer(out);
        let rows = rows.into_iter().map(|row| row.into_iter().map(as_text).collect());
        let header: Vec<String> = header.iter().map(|name| (*name).into()).collect();
        let failure =
            std::iter::once(header).chain(rows).find_map(|row| writer.write_record(row).err());
        match failure.map(csv::Error::into_kind) {
            Some(csv::ErrorKind::Io(error)) => Err(error),
            Some(other) => Err(std::io::Error::other(format!("{other:?}"))),
            None => writer.flush(),
        }
    })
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
