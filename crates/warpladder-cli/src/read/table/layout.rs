//! Finds a table's separator, columns, titles and header from its first records.
//!
//! A line that could be a damaged row of data counts as data, so that it ends in an error
//! and is never dropped.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::cell::Kind;
use super::records::{Record, Records, Separator, comment};
use crate::message::{counted, quoted};
use crate::number::Number;
use crate::read::lines::Lines;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Numbers,
    Text,
    /// Counts the rows and has no name, as pandas and R write it.
    RowNumbers,
    Empty,
}

pub struct Layout<'a> {
    pub roles: Vec<Role>,
    /// The records above the data, each with whether it names the columns.
    pub preamble: Vec<(Record<'a>, bool)>,
    /// Every (column, name), the lowest header line last.
    pub names: Vec<(usize, String)>,
    /// Where in `names` each column's last name is.
    last_names: HashMap<usize, usize>,
}

/// The first records: fewer of them where they are very long.
fn sample<'a>(lines: &Lines<'a>, separator: Separator) -> impl Iterator<Item = Result<Record<'a>>> {
    const MOST_RECORDS: usize = 500;
    const FEWEST_RECORDS: usize = 20;
    const ENOUGH_BYTES: usize = 1 << 20;
    let totals = lines
        .clone()
        .take(MOST_RECORDS)
        .scan(0, |bytes, (_, line)| {
            *bytes += line.len();
            Some(*bytes)
        });
    let too_long = totals
        .skip(FEWEST_RECORDS)
        .position(|bytes| bytes > ENOUGH_BYTES);
    Records::new(lines.clone(), separator)
        .take(too_long.map_or(MOST_RECORDS, |more| FEWEST_RECORDS + more))
}

/// The separator that sets a number apart in the most records.
pub fn separator(lines: &Lines) -> Separator {
    let score = |separator| {
        let records = sample(lines, separator).flatten();
        // In "1,<tab>2" the tab is only padding.
        let splits = |record: Record| {
            record.cells.len() > 1
                && record.kinds().any(Kind::is_numeric)
                && !record.cell(0).ends_with([',', ';'])
        };
        let votes: Vec<_> = records.map(splits).map(usize::from).collect();
        // The last record is the least likely to be a title, and titles are full of spaces.
        let score = votes.iter().sum::<usize>() + 3 * votes.last().unwrap_or(&0);
        if separator == Separator::Space {
            score
        } else {
            2 * score
        }
    };
    let scores = Separator::value_variants()
        .iter()
        .map(|&separator| (score(separator), separator));
    match scores.min_by_key(|&(score, _)| Reverse(score)) {
        Some((1.., separator)) => separator,
        _ => Separator::Comma,
    }
}

impl<'a> Layout<'a> {
    /// `None` for a file with nothing but comments and blank lines.
    pub fn find(lines: &Lines<'a>, separator: Separator) -> Result<Option<Self>> {
        let mut sample = sample(lines, separator).collect::<Result<Vec<_>>>()?;
        let Some(first) = sample.first() else {
            return Ok(None);
        };
        let Some(width) = usual_width(&sample) else {
            let last = sample.last().unwrap_or(first);
            bail!(
                "no numbers found up to line {}, which reads {}; cells must be separated by commas, semicolons, tabs or spaces",
                last.line,
                quoted(last.text)
            );
        };
        let mut layout = Self {
            roles: roles(&sample, width),
            preamble: Vec::new(),
            names: Vec::new(),
            last_names: HashMap::new(),
        };

        let above_data = layout.preamble_len(&sample);
        let rows = &sample.split_off(above_data);
        let has_row_names = layout.roles[0] == Role::Text
            || rows.first().is_some_and(|row| row.text.starts_with('"'));
        for record in sample {
            // R gives its column of row names no cell in the header.
            let in_r_style =
                has_row_names && record.cells.len() + 1 == width && record.text.starts_with('"');
            let is_header =
                layout.is_heading(&record) && (in_r_style || layout.fits(&record.cells));
            if is_header {
                layout.take_names(&record.cells, usize::from(in_r_style));
            }
            layout.preamble.push((record, is_header));
        }
        if layout.names.is_empty() {
            layout.refuse_misfit_header()?;
            layout.take_names_from_comment(lines, separator, rows);
        }
        if !layout.names.is_empty() && layout.name(0).is_none() && counts_rows(rows) {
            layout.roles[0] = Role::RowNumbers;
        }
        Ok(Some(layout))
    }

    pub fn name(&self, column: usize) -> Option<&str> {
        self.last_names
            .get(&column)
            .map(|&at| &self.names[at].1[..])
    }

    pub fn columns(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(move |&column| self.roles[column] == role)
    }

    /// Whether these are the table's cells, give or take empty ones at the end.
    pub fn fits(&self, cells: &[impl AsRef<str>]) -> bool {
        cells
            .iter()
            .skip(self.roles.len())
            .all(|cell| cell.as_ref().is_empty())
            && self
                .roles
                .iter()
                .skip(cells.len())
                .all(|&role| role == Role::Empty)
    }

    /// The kinds of the record's cells where the table has numbers.
    fn kinds(&self, record: &Record) -> Vec<Kind> {
        self.columns(Role::Numbers)
            .map(|column| Kind::of(record.cell(column)))
            .collect()
    }

    fn words(&self, record: &Record) -> usize {
        self.kinds(record)
            .iter()
            .filter(|&&kind| kind == Kind::Word)
            .count()
    }

    /// Whether words stand where the table has numbers.
    pub fn is_heading(&self, record: &Record) -> bool {
        let kinds = self.kinds(record);
        let numbers = kinds.iter().filter(|&&kind| kind == Kind::Number).count();
        self.words(record) > numbers && kinds[0] != Kind::Number
    }

    /// Whether the record cannot be a row, even a damaged one.
    fn is_title(&self, record: &Record) -> bool {
        let is_rule =
            record.text.len() > 2 && record.text.chars().all(|c| "-=_*+ \t,;".contains(c));
        let is_prose = !self.fits(&record.cells)
            && record.kinds().any(|kind| kind == Kind::Word)
            && !self.kinds(record).into_iter().any(Kind::is_numeric);
        is_rule || is_prose || self.is_dataset_title(record)
    }

    /// scikit-learn's files start with the number of rows, the number of features, and class names.
    fn is_dataset_title(&self, record: &Record) -> bool {
        let columns = self
            .roles
            .iter()
            .filter(|&&role| role != Role::Empty)
            .count();
        let names: Vec<_> = record
            .kinds()
            .skip(2)
            .filter(|&kind| kind != Kind::Empty)
            .collect();
        u64::parse(record.cell(0)).is_ok()
            && u64::parse(record.cell(1)).is_ok_and(|count| count == (columns - 1) as u64)
            && names.len() > 1
            && names.iter().all(|&kind| kind == Kind::Word)
            && self.words(record) > 0
    }

    fn preamble_len(&self, sample: &[Record]) -> usize {
        let mut len = 0;
        let mut header: Option<&Record> = None;
        for (index, record) in sample.iter().enumerate() {
            let fits = self.fits(&record.cells);
            let all_numbers = record.kinds().all(|kind| kind == Kind::Number);
            if all_numbers || fits && self.kinds(record).iter().all(|&kind| kind == Kind::Number) {
                break;
            }
            if self.is_heading(record) {
                // Below a header, one word or a named row is more likely bad data than a second header.
                let is_named = self
                    .columns(Role::Text)
                    .any(|column| !record.cell(column).is_empty());
                let below_title =
                    |above: &Record| self.roles.len() == 1 && above.text.trim().contains(' ');
                if (is_named || self.words(record) == 1)
                    && !record.follows_blank_line
                    && !header.is_none_or(below_title)
                {
                    break;
                }
                if fits && self.kinds(record).iter().all(|&kind| kind != Kind::Empty) {
                    header = Some(record);
                }
                // Whatever stands above a heading is a title.
                if fits || len == index {
                    len = index + 1;
                }
            } else if len == index
                && self.is_title(record)
                && (header.is_none() || !record.text.contains(char::is_alphanumeric))
            {
                len = index + 1;
            } else if header.is_some() {
                break;
            }
        }
        len
    }

    /// A line like `x,y` above wider rows is no title: the rows may be split at decimal commas.
    fn refuse_misfit_header(&self) -> Result<()> {
        if let Some((record, _)) = self.preamble.last()
            && record.cells.len() > 1
            && record.kinds().all(|kind| kind == Kind::Word)
            && !record.text.contains(' ')
        {
            bail!(
                "line {line}, column {} (counting from 0): the header has {}, but the rows have {}; if it is a title, pass --skip-lines {line}",
                record.cells.len().min(self.roles.len()),
                counted(record.cells.len(), "name"),
                counted(self.roles.len(), "cell"),
                line = record.line
            );
        }
        Ok(())
    }

    fn take_names(&mut self, cells: &[impl AsRef<str>], first: usize) {
        let names = (first..).zip(cells.iter().map(|cell| cell.as_ref().to_owned()));
        for (column, name) in names.filter(|(_, name)| !name.is_empty()) {
            self.last_names.insert(column, self.names.len());
            self.names.push((column, name));
        }
    }

    /// NumPy and gnuplot write the header as a comment.
    fn take_names_from_comment(&mut self, lines: &Lines, separator: Separator, rows: &[Record]) {
        let above = rows
            .first()
            .and_then(|row| lines.clone().find(|(line, _)| line + 1 == row.line));
        if let Some(cells) = above
            .and_then(|(_, text)| comment(text))
            .map(|text| separator.split(text))
            && self.fits(&cells)
            && cells.iter().all(|cell| Kind::of(cell) == Kind::Word)
        {
            self.take_names(&cells, 0);
        }
    }
}

/// The commonest width among those that records with numbers have.
fn usual_width(sample: &[Record]) -> Option<usize> {
    let mut votes = HashMap::<usize, usize>::new();
    for record in sample {
        let has_number = record.kinds().any(Kind::is_numeric);
        let has_word = record.kinds().any(|kind| kind == Kind::Word);
        *votes.entry(record.cells.len()).or_default() +=
            1 + usize::from(has_number) + usize::from(!has_word);
    }
    let rows = sample
        .iter()
        .filter(|record| record.kinds().any(Kind::is_numeric));
    rows.map(|record| record.cells.len())
        .min_by_key(|width| Reverse(votes[width]))
}

fn roles(sample: &[Record], width: usize) -> Vec<Role> {
    let is_row =
        |record: &&Record| record.cells.len() == width && record.kinds().any(Kind::is_numeric);
    let rows: Vec<_> = sample.iter().filter(is_row).collect();
    let role = |column| {
        let kinds = || rows.iter().map(|row| Kind::of(row.cell(column)));
        let numeric = kinds().filter(|kind| kind.is_numeric()).count();
        match kinds().filter(|&kind| kind != Kind::Empty).count() {
            0 => Role::Empty,
            filled if 2 * numeric >= filled => Role::Numbers,
            _ => Role::Text,
        }
    };
    (0..width).map(role).collect()
}

fn counts_rows(rows: &[Record]) -> bool {
    [0usize, 1].into_iter().any(|first| {
        rows.iter()
            .zip(first..)
            .all(|(row, count)| row.cell(0).parse() == Ok(count))
    })
}
