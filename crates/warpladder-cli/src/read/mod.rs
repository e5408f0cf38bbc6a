//! Turns a file into numbers. A reader either gives every value unchanged, naming on standard
//! error what it skipped, or fails with the place and the cause.

mod columns;
mod lines;
mod matrix_market;
mod pdb;
mod source;
mod table;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::array::{Array, Values, with_values};
use crate::npy::{self, Raw};
use crate::number::{DType, Exact, Number};
use columns::Columns;
use source::Source;
pub use source::name;
use table::{Decimal, Separator};

/// How to read a command's main input.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Input")]
pub struct ReadOptions {
    /// Element type [default: that of a .npy file; for text, i64 if every value is an integer, else f64]
    #[arg(long, value_name = "TYPE")]
    pub dtype: Option<DType>,

    /// Columns to read: names, or numbers from 0 and inclusive ranges, such as "price,tax" or "0-3"
    #[arg(long, value_name = "LIST")]
    pub columns: Option<Columns>,

    /// What separates the cells of a text table [default: found from its first rows]
    #[arg(long)]
    separator: Option<Separator>,

    /// The decimal mark of a text table [default: point, unless a value such as 12,5 shows otherwise]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,

    /// Ignore the first N lines of a text table
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    skip_lines: usize,

    /// The width of a point, when the file holds centers.
    #[arg(skip)]
    point_width: Option<usize>,
}

/// What a command takes from a table when `--columns` does not say.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    OneColumn,
    AllColumns,
    FirstTwoColumns,
}

impl ReadOptions {
    fn with_dtype(dtype: Option<DType>) -> Self {
        Self {
            dtype,
            ..Self::default()
        }
    }

    /// A flat list of values.
    pub fn list(&self, path: &Path) -> Result<Values> {
        in_file(path, |source| {
            Ok(self.array(source, Wanted::OneColumn)?.values)
        })
    }

    /// One point per row, with at least one row and one column, and every value finite.
    pub fn points(&self, path: &Path) -> Result<Array> {
        let points = self.points_or_none(path)?;
        ensure!(
            points.values.len() > 0,
            "{}: there are no points",
            name(path)
        );
        Ok(points)
    }

    /// Centers for points of `width` that were read with these options.
    pub fn centers(&self, path: &Path, dtype: DType, width: usize) -> Result<Array> {
        let options = Self {
            columns: self.columns.clone(),
            point_width: Some(width),
            ..Self::with_dtype(Some(dtype))
        };
        options.points(path)
    }

    /// Like [`points`](Self::points), but a .npy file of no rows will do, since it has a width.
    pub fn points_or_none(&self, path: &Path) -> Result<Array> {
        in_file(path, |source| {
            let array = self.array(source, Wanted::AllColumns)?;
            let (shape, width) = (&array.shape, array.width());
            ensure!(
                shape.len() <= 2,
                "points need one row each, but the array has the shape {shape:?}"
            );
            ensure!(
                array.values.len() > 0 || (shape.len() == 2 && width > 0),
                "there are no points"
            );
            with_values!(&array.values, values => check_finite(values, width))?;
            Ok(Array::table(array.values, width))
        })
    }

    /// The (row, column) entries of a Matrix Market file or an edge list.
    pub fn edges(&self, path: &Path) -> Result<Vec<[u64; 2]>> {
        in_file(path, |source| {
            if let Source::MatrixMarket(text) = &source {
                ensure!(
                    self.columns.is_none(),
                    "--columns does not apply to a Matrix Market file"
                );
                return matrix_market::read(text);
            }
            let ids = Self {
                dtype: Some(DType::U64),
                ..self.clone()
            };
            let array = ids.array(source, Wanted::FirstTwoColumns)?;
            ensure!(
                array.width() == 2 || array.values.len() == 0,
                "an edge list needs two columns of ids, not {}",
                array.width()
            );
            Ok(array.values.into_vec()?.as_chunks().0.to_vec())
        })
    }

    /// `--columns`, if it is meant for a file of `width` numbers to a row and with these names.
    /// Centers may be rows cut from the input, or may already have the form of points.
    fn columns_for(&self, width: usize, names: &[(usize, &str)]) -> Option<&Columns> {
        self.columns.as_ref().filter(|columns| {
            self.point_width.is_none_or(|point| width > point) || columns.are_named_in(names)
        })
    }

    fn array(&self, source: Source, wanted: Wanted) -> Result<Array> {
        let (array, names): (_, &[&str]) = match source {
            Source::Table { name, text } => return table::read(&name, &text, self, wanted),
            Source::MatrixMarket(_) => {
                bail!("this is a Matrix Market file, which only `segsort --graph` reads")
            }
            Source::Npy { mut reader, bytes } => (npy::read(&mut reader, bytes)?, &[]),
            Source::Pdb { name, text } => {
                ensure!(
                    wanted == Wanted::AllColumns || self.columns.is_some(),
                    "a PDB file has the columns x, y and z; choose with --columns"
                );
                (pdb::read(&name, &text)?, &["x", "y", "z"])
            }
        };
        let names: Vec<_> = names.iter().copied().enumerate().collect();
        let Array { values, shape } = match self.columns_for(array.width(), &names) {
            Some(columns) => columns.take_from(array, &names)?,
            None => array,
        };
        let dtype = self.dtype.unwrap_or(values.dtype());
        Ok(Array {
            values: values.convert(dtype)?,
            shape,
        })
    }
}

/// A list from a file beside the main input, such as that of `--values`.
pub fn side_list(path: &Path, dtype: Option<DType>) -> Result<Values> {
    let list = ReadOptions::with_dtype(dtype).list(path);
    list.map_err(without_options)
}

/// The reader advises options, which cannot help with a file beside the main input.
fn without_options(error: anyhow::Error) -> anyhow::Error {
    match format!("{error:#}") {
        text if text.contains(" --") => anyhow!(
            "{text}\nthose options do not reach this file, so save it as one plain column of numbers"
        ),
        _ => error,
    }
}

/// A .npy file as it is stored, or a list of numbers from any other.
pub fn raw(path: &Path) -> Result<Raw> {
    in_file(path, |source| match source {
        Source::Npy { mut reader, bytes } => Raw::read(&mut reader, bytes),
        other => Ok(Raw::of(&Array::list(
            ReadOptions::default()
                .array(other, Wanted::OneColumn)?
                .values,
        ))),
    })
    .map_err(without_options)
}

/// The whole of a text file, or of standard input.
pub fn text(path: &Path) -> Result<String> {
    source::text(path).with_context(|| name(path))
}

fn check_finite<T: Number>(values: &[T], width: usize) -> Result<()> {
    let is_bad = |value: &T| matches!(value.exact(), Exact::Float(value) if !value.is_finite());
    match values.iter().position(is_bad) {
        Some(at) => bail!(
            "point {} has {:?} in dimension {} (both counted from 0), but points must be finite",
            at / width,
            values[at],
            at % width
        ),
        None => Ok(()),
    }
}

fn in_file<T>(path: &Path, read: impl FnOnce(Source) -> Result<T>) -> Result<T> {
    Source::open(path)
        .and_then(read)
        .with_context(|| name(path))
}
