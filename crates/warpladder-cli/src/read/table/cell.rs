//! What the text of one cell looks like.

use std::borrow::Cow;

use anyhow::{Result, bail};

use crate::number::{Number, is_integer};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Empty,
    /// A number, with either decimal mark.
    Number,
    /// Stands where a number should, but is none: `1 234`, `(5)`, `[1`, `n/a`, `#DIV/0!`.
    Damaged,
    /// Its first letter or digit is a letter, as in a column's name.
    Word,
    /// Anything else, such as a date, `12kg` or a rule of dashes.
    Other,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        let is_digit_or_ornament =
            |c: char| c.is_numeric() || c.is_whitespace() || ".,'’_%$€£¥()".contains(c);
        if cell.is_empty() {
            Self::Empty
        } else if cell.parse::<f64>().is_ok() || with_comma(cell).is_some() {
            Self::Number
        } else if marks_missing_value(cell)
            || is_end_of_list(cell)
            || cell.contains(char::is_numeric)
                && !is_date(cell)
                && cell
                    .trim_matches(['+', '-', '−', '–'])
                    .chars()
                    .all(is_digit_or_ornament)
        {
            Self::Damaged
        } else if cell
            .chars()
            .find(|c| c.is_alphanumeric())
            .is_some_and(char::is_alphabetic)
        {
            Self::Word
        } else {
            Self::Other
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Damaged)
    }
}

/// Like the first and last cell of `[1, 2, 3]`, and unlike R's row label `[1]`.
fn is_end_of_list(cell: &str) -> bool {
    let is_number = |rest: &str| rest.trim().parse::<f64>().is_ok();
    is_number(cell.trim_start_matches(['[', '{', '(']))
        || is_number(cell.trim_end_matches([']', '}', ')']))
}

/// Like 24.12.2025, and unlike 1.234.567.
fn is_date(cell: &str) -> bool {
    matches!(cell.split('.').collect::<Vec<_>>()[..], [_, month, _] if (1..=2).contains(&month.len()))
}

fn marks_missing_value(cell: &str) -> bool {
    const MARKS: [&str; 11] = [
        "na", "n/a", "n.a.", "<na>", "null", "none", "missing", "\\n", "-", "?", ".",
    ];
    MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark)) || starts_with_spreadsheet_error(cell)
}

pub fn starts_with_spreadsheet_error(text: &str) -> bool {
    const ERRORS: [&str; 9] = [
        "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!",
    ];
    ERRORS.iter().any(|error| text.starts_with(error))
}

/// What a comma inside a number can be.
#[derive(PartialEq)]
pub enum Comma {
    Decimal,
    DecimalOrThousands,
}

/// `None` unless the cell is a number with one comma between digits, and no point.
pub fn with_comma(cell: &str) -> Option<Comma> {
    let (whole, fraction) = cell.split_once(',')?;
    if !is_integer(whole) || fraction.is_empty() || format!("0.{fraction}").parse::<f64>().is_err()
    {
        return None;
    }
    let whole = whole.trim_start_matches(['+', '-']);
    let grouped =
        whole.len() <= 3 && !whole.starts_with('0') && fraction.len() == 3 && is_integer(fraction);
    Some(if grouped {
        Comma::DecimalOrThousands
    } else {
        Comma::Decimal
    })
}

/// The cell's value. The error continues a sentence that starts with the cell's text.
pub fn parse<T: Number>(cell: &str, decimal: Decimal) -> Result<T> {
    let text = match decimal {
        Decimal::Comma if cell.contains('.') => bail!(
            "has a point, but the table has decimal commas; remove thousands separators, or pass --decimal point"
        ),
        Decimal::Comma => Cow::Owned(cell.replacen(',', ".", 1)),
        Decimal::Point => Cow::Borrowed(cell),
    };
    T::parse(&text).or_else(|why| match Kind::of(cell) {
        Kind::Number if text.contains(',') => bail!(
            "is ambiguous: for a decimal comma pass --decimal comma; a thousands separator must be removed"
        ),
        Kind::Empty => bail!("is empty: the value is missing"),
        Kind::Damaged if marks_missing_value(cell) => bail!("is not a number: the value is missing"),
        Kind::Damaged => bail!(
            "is not a plain number: write it like -1234.5, with no thousands separator, brackets or unit"
        ),
        _ => Err(why),
    })
}
