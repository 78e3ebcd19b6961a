//! Figures in rows and columns, for the terminal and the page alike.

use std::fmt;

use crate::text::in_columns;

pub(crate) struct Table {
    pub title: String,
    /// The names of the columns. It is empty for a list of names and values.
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
        let rows: Vec<&Vec<String>> =
            [&heading].into_iter().chain(&self.rows).filter(|row| !row.is_empty()).collect();
        writeln!(out, "{}", self.title)?;
        in_columns(&rows).try_for_each(|line| writeln!(out, "  {line}"))
    }
}

/// Writes tables with an empty line between them.
pub(crate) fn write_all(out: &mut fmt::Formatter<'_>, tables: &[Table]) -> fmt::Result {
    out.write_str(&tables.iter().map(Table::to_string).collect::<Vec<_>>().join("\n"))
}

/// Writes sentences, a line each, and then the tables.
#[cfg(any(feature = "place", feature = "simulate"))]
pub(crate) fn write_with_summary(
    out: &mut fmt::Formatter<'_>,
    sentences: &[String],
    tables: &[Table],
) -> fmt::Result {
    writeln!(out, "{}\n", sentences.join("\n"))?;
    write_all(out, tables)
}

/// The tables that have a row.
pub(crate) fn without_empty(mut tables: Vec<Table>) -> Vec<Table> {
    tables.retain(|table| !table.rows.is_empty());
    tables
}

/// A number with two decimals, more below one, and no zeros at the end.
pub(crate) fn decimal(value: f64) -> String {
    let decimals = [1.0, 0.1, 0.01, 0.001].iter().filter(|&&limit| value < limit).count() + 2;
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}
