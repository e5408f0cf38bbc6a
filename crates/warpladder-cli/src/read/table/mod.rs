//! Text tables: a column of numbers, CSV and its relatives.

mod cell;
mod layout;
mod records;

use anyhow::{Result, anyhow, bail, ensure};

use super::lines::Lines;
use super::{ReadOptions, Wanted};
use crate::array::{Array, Values};
use crate::message::{counted, listed, note, quoted};
use crate::number::{DType, Number, is_integer, with_type};
pub use cell::Decimal;
use cell::{Comma, Kind};
use layout::{Layout, Role};
pub use records::Separator;
use records::{Record, Records};

/// What R prints ahead of a vector.
const R_LABEL: &str = "[1]";

pub fn read(name: &str, text: &str, options: &ReadOptions, wanted: Wanted) -> Result<Array> {
    let mut lines = Lines::new(text);
    lines.by_ref().take(options.skip_lines).for_each(drop);
    let separator = options
        .separator
        .unwrap_or_else(|| layout::separator(&lines));
    // With decimal commas, a table that seems separated by commas has one column or spaces.
    let separator = match (separator, options.separator, options.decimal) {
        (Separator::Comma, None, Some(Decimal::Comma)) if !text.contains('"') => Separator::Space,
        _ => separator,
    };
    let Some(layout) = Layout::find(&lines, separator)? else {
        note(format!("{name}: there are no values"));
        let dtype = options.dtype.unwrap_or(DType::I64);
        return Ok(with_type!(dtype, T => Array::list(Vec::<T>::new())));
    };
    let table = Table {
        name,
        lines,
        separator,
        layout,
    };
    table.note_preamble();

    let chosen = table.choose_columns(options, wanted)?;
    let survey = table.survey(&chosen)?;
    let decimal = options
        .decimal
        .unwrap_or_else(|| match survey.decimal_comma_line {
            Some(line) => {
                note(format!(
                    "{name}: reading commas as decimal marks, as on line {line}"
                ));
                Decimal::Comma
            }
            None => Decimal::Point,
        });
    let dtype = options.dtype.unwrap_or_else(|| survey.dtype());
    let values = with_type!(dtype, T => table.values::<T>(&chosen, decimal))?;
    if options.dtype.is_none() && dtype == DType::U64 {
        note(format!(
            "{name}: reading as u64, since a value is too large for i64"
        ));
    }

    Ok(Array::table(values, chosen.len()))
}

struct Table<'a> {
    name: &'a str,
    lines: Lines<'a>,
    separator: Separator,
    layout: Layout<'a>,
}

/// What must be known of all the rows before the first value can be read.
#[derive(Default)]
struct Survey {
    decimal_comma_line: Option<usize>,
    has_float: bool,
    has_negative: bool,
    exceeds_i64: bool,
}

impl Survey {
    fn add(&mut self, cell: &str) {
        if is_integer(cell) {
            self.has_negative |= cell.starts_with('-');
            self.exceeds_i64 |= cell.parse::<i64>().is_err();
        } else {
            self.has_float = true;
        }
    }

    fn dtype(&self) -> DType {
        match self {
            Self {
                has_float: true, ..
            } => DType::F64,
            Self {
                exceeds_i64: true,
                has_negative: false,
                ..
            } => DType::U64,
            _ => DType::I64,
        }
    }
}

impl<'a> Table<'a> {
    fn rows(&self) -> Records<'a> {
        let mut records = Records::new(self.lines.clone(), self.separator);
        records
            .by_ref()
            .take(self.layout.preamble.len())
            .for_each(drop);
        records
    }

    fn note_preamble(&self) {
        for (record, is_header) in &self.layout.preamble {
            let what = if *is_header { "header" } else { "title" };
            note(format!(
                "{}: skipped the {what} on line {}: {}",
                self.name,
                record.line,
                quoted(record.text)
            ));
        }
    }

    fn label(&self, column: usize) -> String {
        match self.layout.name(column) {
            Some(name) => format!("{column} ({})", quoted(name)),
            None => column.to_string(),
        }
    }

    fn place(&self, row: &Record, column: usize) -> String {
        let origin = if self.layout.name(column).is_none() {
            " (counting from 0)"
        } else {
            ""
        };
        format!("line {}, column {}{origin}", row.line, self.label(column))
    }

    fn choose_columns(&self, options: &ReadOptions, wanted: Wanted) -> Result<Vec<usize>> {
        let Layout { roles, names, .. } = &self.layout;
        let names: Vec<_> = names
            .iter()
            .map(|(column, name)| (*column, &name[..]))
            .collect();
        let mut chosen: Vec<_> = self.layout.columns(Role::Numbers).collect();
        if let Some(columns) = options.columns_for(chosen.len(), &names) {
            return columns.resolve(roles.len(), &names);
        }
        if wanted == Wanted::FirstTwoColumns {
            let filled = (0..roles.len())
                .filter(|&column| matches!(roles[column], Role::Numbers | Role::Text));
            chosen = filled.take(2).collect();
        }
        ensure!(
            !chosen.is_empty(),
            "no column holds mostly numbers; choose one with --columns"
        );
        if wanted == Wanted::OneColumn && chosen.len() > 1 {
            if let Some(line) = self.one_line_list() {
                // Here a cell is a value, so a mistyped one must not be skipped as a column of text.
                let span = chosen[0]..=chosen[chosen.len() - 1];
                let is_value = |column: &usize| {
                    let cell = line.cell(*column);
                    span.contains(column) || (cell.contains(char::is_numeric) && cell != R_LABEL)
                };
                chosen = (0..roles.len()).filter(is_value).collect();
                self.note_skipped_columns(&chosen);
                return Ok(chosen);
            }
            // A ragged row is the better explanation, where there is one.
            self.survey(&chosen)?;
            bail!(
                "there are {} columns of numbers: {}; choose with --columns{}",
                chosen.len(),
                listed(chosen.iter().map(|&column| self.label(column))),
                self.rows()
                    .flatten()
                    .next()
                    .map_or(String::new(), |row| comma_advice(&row))
            );
        }

        self.note_skipped_columns(&chosen);
        Ok(chosen)
    }

    fn note_skipped_columns(&self, chosen: &[usize]) {
        for (role, why) in [
            (Role::Numbers, "not ids"),
            (Role::Text, "text"),
            (Role::RowNumbers, "row numbers"),
            (Role::Empty, "empty in the first rows"),
        ] {
            let skipped: Vec<_> = self
                .layout
                .columns(role)
                .filter(|column| chosen.binary_search(column).is_err())
                .collect();
            if !skipped.is_empty() {
                let noun = if skipped.len() == 1 {
                    "column"
                } else {
                    "columns"
                };
                let labels = listed(skipped.into_iter().map(|column| self.label(column)));
                note(format!("{}: skipped {noun} {labels}: {why}", self.name));
            }
        }
    }

    /// The table's only line, if that is a list such as `3 1 2`, with no header.
    fn one_line_list(&self) -> Option<Record<'a>> {
        let mut rows = self.rows().flatten();
        let line = rows.next().filter(|row| comma_advice(row).is_empty());
        line.filter(|_| self.layout.names.is_empty() && rows.next().is_none())
    }

    /// Checks the shape of every row.
    fn survey(&self, chosen: &[usize]) -> Result<Survey> {
        let mut survey = Survey::default();
        let numeric: Vec<_> = self.layout.columns(Role::Numbers).collect();
        let mut rows = self.rows();
        let (mut count, mut last) = (0, None);
        for row in rows.by_ref() {
            let row = row?;
            if !self.layout.fits(&row.cells) {
                bail!(self.misfit(&row, last.as_ref()));
            }
            chosen
                .iter()
                .for_each(|&column| survey.add(row.cell(column)));
            let shows_comma =
                |&column: &usize| cell::with_comma(row.cell(column)) == Some(Comma::Decimal);
            if survey.decimal_comma_line.is_none() && numeric.iter().any(shows_comma) {
                survey.decimal_comma_line = Some(row.line);
            }
            (count, last) = (count + 1, Some(row));
        }
        if let Some(row) = last.filter(|_| count > 1) {
            self.refuse_totals(&row)?;
        }
        if rows.comments > 0 {
            note(format!(
                "{}: skipped {}",
                self.name,
                counted(rows.comments, "comment line")
            ));
        }
        Ok(survey)
    }

    /// Explains a row with too many or too few cells.
    fn misfit(&self, row: &Record, above: Option<&Record>) -> String {
        let (found, width) = (row.cells.len(), self.layout.roles.len());
        // Beside rows of one cell, a wider one may be a number with a comma in it.
        let comma = match (found, width) {
            (1, 1..) => comma_advice(above.unwrap_or(row)),
            (1.., 1) => comma_advice(row),
            _ => String::new(),
        };
        format!(
            "{}: the row has {}, but the table has {}{comma}{}",
            self.place(row, found.min(width)),
            counted(found, "cell"),
            counted(width, "column"),
            self.title_advice(row)
        )
    }

    /// A spreadsheet's row of totals would silently double a sum.
    fn refuse_totals(&self, last: &Record) -> Result<()> {
        let label = last
            .cells
            .iter()
            .position(|cell| !cell.is_empty())
            .unwrap_or(0);
        let word = last.cell(label).trim_end_matches(':').to_lowercase();
        ensure!(
            !["total", "totals", "grand total", "sum"].contains(&&word[..]),
            "{}: {} looks like a row of totals; delete the row, or rename it if it is data",
            self.place(last, label),
            quoted(last.cell(label))
        );
        Ok(())
    }

    fn values<T: Number>(&self, chosen: &[usize], decimal: Decimal) -> Result<Values> {
        let mut values = Vec::<T>::new();
        for row in self.rows() {
            let row = row?;
            for &column in chosen {
                let text = row.cell(column);
                values.push(cell::parse(text, decimal).map_err(|why| {
                    let is_number = Kind::of(text).is_numeric();
                    let advice = if is_number {
                        String::new()
                    } else {
                        self.title_advice(&row)
                    };
                    anyhow!(
                        "{}: {} {why}{advice}",
                        self.place(&row, column),
                        quoted(text)
                    )
                })?);
            }
        }
        Ok(values.into())
    }

    fn title_advice(&self, row: &Record) -> String {
        match self.rows().next() {
            Some(Ok(first)) if first.line == row.line && self.rows().nth(1).is_some() => {
                format!(
                    "; if the data starts below this line, pass --skip-lines {}",
                    row.line
                )
            }
            _ if row.follows_blank_line && self.layout.is_heading(row) => {
                format!(
                    "; if the table starts on this line, pass --skip-lines {}",
                    row.line - 1
                )
            }
            _ => String::new(),
        }
    }
}

/// Advice for a row that may be a single number, split at its comma.
fn comma_advice(row: &Record) -> String {
    let text = row.text.trim();
    let grouped =
        || text.split(',').skip(1).all(|group| group.len() == 3) && row.cell(0).len() <= 2;
    if row.cells.len() > 1
        && (cell::with_comma(text).is_some()
            || text.contains(',') && is_integer(&text.replace(',', "")) && grouped())
    {
        format!(
            "; if {} (line {}, column 0) is one number, pass --decimal comma for a decimal comma, or remove the thousands separators",
            quoted(text),
            row.line
        )
    } else {
        String::new()
    }
}
