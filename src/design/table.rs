//! Figures in rows and columns, for the terminal and the page alike.

use std::fmt;

pub(super) struct Table {
    pub title: String,
    /// Empty for a list of names and values.
    pub heading: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(title: impl Into<String>, heading: &'static [&'static str]) -> Self {
        Self { title: title.into(), heading, rows: Vec::new() }
    }

    pub fn row<const N: usize>(&mut self, cells: [&dyn fmt::Display; N]) {
        self.rows.push(cells.iter().map(ToString::to_string).collect());
    }

    pub fn fact(&mut self, name: &str, value: impl fmt::Display) {
        self.row([&name, &value]);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading: Vec<String> = self.heading.iter().map(ToString::to_string).collect();
        let rows = || [&heading].into_iter().chain(&self.rows).filter(|row| !row.is_empty());
        let mut widths: Vec<usize> = Vec::new();
        for row in rows() {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        writeln!(out, "{}", self.title)?;
        rows().try_for_each(|row| {
            let line: String =
                row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
            writeln!(out, "{}", line.trim_end())
        })
    }
}

/// Writes tables with an empty line between them.
pub(super) fn write_all(out: &mut fmt::Formatter<'_>, tables: &[Table]) -> fmt::Result {
    out.write_str(&tables.iter().map(Table::to_string).collect::<Vec<_>>().join("\n"))
}

/// Two decimals, more below one, and no zeros at the end.
pub(super) fn decimal(value: f64) -> String {
    let decimals = [1.0, 0.1, 0.01, 0.001].iter().filter(|&&limit| value < limit).count() + 2;
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}
