//! Rows of text, lined up for a terminal.

/// A line for each row, with two spaces between columns.
pub(crate) fn in_columns<R: AsRef<[String]>>(rows: &[R]) -> impl Iterator<Item = String> {
    let mut widths: Vec<usize> = Vec::new();
    for row in rows.iter().map(R::as_ref) {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    rows.iter().map(move |row| {
        let cells = row.as_ref().iter().zip(&widths);
        let line: String = cells.map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        line.trim_end().to_owned()
    })
}
