//! Splits text into records of cells.

use std::borrow::Cow;

use anyhow::{Result, ensure};

use super::cell::{Kind, starts_with_spreadsheet_error};
use crate::read::lines::Lines;

/// In order of precedence: a comma may be decimal, and a space part of a name.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Separator {
    #[value(alias = "\t", alias = "\\t")]
    Tab,
    #[value(alias = ";")]
    Semicolon,
    #[value(alias = ",")]
    Comma,
    #[value(alias = " ")]
    Space,
}

impl Separator {
    fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Space => b' ',
        }
    }

    /// The cells of a line that has no quotes.
    pub fn split(self, line: &str) -> Vec<Cow<'_, str>> {
        match self {
            Self::Space => line.split_ascii_whitespace().map(Cow::from).collect(),
            _ => line
                .split(char::from(self.byte()))
                .map(|cell| cell.trim().into())
                .collect(),
        }
    }
}

pub struct Record<'a> {
    /// The number and the text of its first line.
    pub line: usize,
    pub text: &'a str,
    pub cells: Vec<Cow<'a, str>>,
    pub follows_blank_line: bool,
}

impl Record<'_> {
    /// Empty past the end of the record.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.cells.iter().map(|cell| Kind::of(cell))
    }
}

/// The text of a line that is a comment.
pub fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let text = ["#", "%", "//", "```"]
        .iter()
        .find_map(|mark| line.strip_prefix(mark));
    text.filter(|_| !starts_with_spreadsheet_error(line))
}

/// Drops a comment that follows a number, as in `12 # metres`.
fn without_remark(line: &str) -> &str {
    let Some((before, after)) = line.split_once('#') else {
        return line;
    };
    let set_apart = before.ends_with([' ', '\t']) && after.starts_with(' ');
    let before = before.trim_end();
    if set_apart && before.ends_with(|c: char| c.is_ascii_digit()) {
        before
    } else {
        line
    }
}

/// The records of a table, without its comments and blank lines.
pub struct Records<'a> {
    lines: Lines<'a>,
    separator: Separator,
    csv: csv_core::Reader,
    pub comments: usize,
}

impl<'a> Records<'a> {
    pub fn new(lines: Lines<'a>, separator: Separator) -> Self {
        let csv = csv_core::ReaderBuilder::new()
            .delimiter(separator.byte())
            .build();
        Self {
            lines,
            separator,
            csv,
            comments: 0,
        }
    }

    /// Reads the record at the start of `text`, whose quoted cells may run on over further lines.
    fn quoted_cells(&mut self, line: usize, text: &'a str) -> Result<Vec<Cow<'a, str>>> {
        use csv_core::ReadFieldResult::{End, Field, InputEmpty, OutputFull};
        let (mut cells, mut cell, mut piece) = (Vec::new(), Vec::new(), [0; 256]);
        let mut used = 0;
        self.csv.reset();
        loop {
            let (result, read, written) = self.csv.read_field(&text.as_bytes()[used..], &mut piece);
            used += read;
            cell.extend_from_slice(&piece[..written]);
            if matches!(result, InputEmpty | OutputFull) {
                continue;
            }
            let padding = self.separator == Separator::Space && cell.is_empty() && read <= 1;
            if !padding {
                // The parser leaves the quotes on a cell that starts with a space.
                cells.push(
                    String::from_utf8_lossy(&cell)
                        .trim()
                        .trim_matches('"')
                        .to_owned()
                        .into(),
                );
            }
            cell.clear();
            if matches!(result, Field { record_end: true } | End) {
                break;
            }
        }
        let further_lines = Lines::new(&text[..used]).count() - 1;
        ensure!(
            further_lines == 0 || text[..used].matches('"').count().is_multiple_of(2),
            "line {line}: a quote is never closed"
        );
        self.lines.by_ref().take(further_lines).for_each(drop);
        Ok(cells)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut follows_blank_line = false;
        loop {
            let rest = self.lines.rest();
            let (line, text) = self.lines.next()?;
            if comment(text).is_some() {
                self.comments += 1;
                continue;
            }
            let cells = if text.contains('"') {
                match self.quoted_cells(line, rest) {
                    Ok(cells) => cells,
                    Err(error) => return Some(Err(error)),
                }
            } else {
                self.separator.split(without_remark(text))
            };
            // A lone "" is how a table of one column writes a missing value.
            if text == "\"\"" || cells.iter().any(|cell| !cell.is_empty()) {
                return Some(Ok(Record {
                    line,
                    text,
                    cells,
                    follows_blank_line,
                }));
            }
            follows_blank_line = true;
        }
    }
}
