//! Tables for the terminal, built a cell at a time. A column that stays empty is left out.

use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

#[derive(Default)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
}

struct Column {
    heading: &'static str,
    alignment: Alignment,
    cells: Vec<String>,
}

impl Table {
    /// Starts a row.
    pub fn row(&mut self) -> &mut Self {
        self.rows += 1;
        self
    }

    pub fn text(&mut self, heading: &'static str, cell: impl ToString) -> &mut Self {
        self.cell(heading, Alignment::left(), cell.to_string())
    }

    pub fn number(&mut self, heading: &'static str, cell: impl ToString) -> &mut Self {
        self.cell(heading, Alignment::right(), cell.to_string())
    }

    fn cell(&mut self, heading: &'static str, alignment: Alignment, cell: String) -> &mut Self {
        let index = self
            .columns
            .iter()
            .position(|column| column.heading == heading)
            .unwrap_or_else(|| {
                self.columns.push(Column {
                    heading,
                    alignment,
                    cells: Vec::new(),
                });
                self.columns.len() - 1
            });
        let cells = &mut self.columns[index].cells;
        cells.resize(self.rows - 1, String::new());
        cells.push(cell);
        self
    }

    pub fn render(mut self) -> String {
        self.columns
            .retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
        let mut builder = Builder::new();
        for column in &self.columns {
            builder.push_column(
                [column.heading]
                    .into_iter()
                    .chain(column.cells.iter().map(String::as_str)),
            );
        }
        let mut table = builder.build();
        table.with(Style::psql());
        for (index, column) in self.columns.iter().enumerate() {
            table.modify(Columns::one(index), column.alignment);
        }
        table.to_string()
    }
}

/// Three significant digits, or more before the point.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

pub fn bytes_text(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} kB", figure(bytes as f64 / 1e3)),
        _ => format!("{} MB", figure(bytes as f64 / 1e6)),
    }
}
