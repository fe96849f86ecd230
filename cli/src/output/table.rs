//! Aligned columns, as kubectl prints them.

use unicode_width::UnicodeWidthStr;

use super::clean;

pub struct Table {
    /// The header first.
    rows: Vec<Vec<String>>,
    is_right_aligned: Vec<bool>,
}

impl Table {
    /// A header that starts with `>` heads a right-aligned column.
    pub fn new(headers: &[&str]) -> Self {
        Self {
            rows: vec![
                headers.iter().map(|header| header.trim_start_matches('>').into()).collect(),
            ],
            is_right_aligned: headers.iter().map(|header| header.starts_with('>')).collect(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| clean(cell.as_ref()).into()).collect());
    }

    /// Adds a column in front of another. Rows past the end of `cells` get an empty one.
    pub fn insert_before(&mut self, next: &str, header: &str, cells: Vec<String>) {
        let Some(at) = self.rows[0].iter().position(|known| known == next) else { return };
        let mut cells = [header.trim_start_matches('>').into()].into_iter().chain(cells);
        self.rows
            .iter_mut()
            .for_each(|row| row.insert(at.min(row.len()), cells.next().unwrap_or_default()));
        self.is_right_aligned.insert(at, header.starts_with('>'));
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = String> {
        let width = |column| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|c: &String| c.width()).max()
        };
        let widths: Vec<usize> = (0..self.is_right_aligned.len()).filter_map(width).collect();
        self.rows.iter().map(move |row| {
            let mut line = String::new();
            for ((cell, width), is_right_aligned) in
                row.iter().zip(&widths).zip(&self.is_right_aligned)
            {
                let padding = " ".repeat(width - cell.width());
                line.extend(if *is_right_aligned {
                    [&padding, cell, "  "]
                } else {
                    [cell, &padding, "  "]
                });
            }
            line.trim_end().into()
        })
    }
}

/// A ten-character bar for a share between 0 and 1.
pub fn bar(share: f64) -> String {
    let filled = (share.clamp(0.0, 1.0) * 10.0).round() as usize;
    "█".repeat(filled) + &"░".repeat(10 - filled)
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// A group's id, without the long URL that Compute Engine puts in front.
pub fn group_name(id: &str) -> &str {
    id.split_once("/instanceGroups/").map_or(id, |(_, name)| name)
}
