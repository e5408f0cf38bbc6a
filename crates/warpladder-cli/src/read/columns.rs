//! The `--columns` option.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use crate::array::{Array, Values, with_values};
use crate::message::{counted, listed, quoted};

#[derive(Clone)]
pub struct Columns(String);

impl FromStr for Columns {
    type Err = anyhow::Error;

    fn from_str(list: &str) -> Result<Self> {
        ensure!(
            list.split(',').all(|item| !item.trim().is_empty()),
            "a column's name or number is missing"
        );
        Ok(Self(list.into()))
    }
}

impl Columns {
    /// The chosen columns of a table of `width`, given every (column, name) of its header.
    pub fn resolve(&self, width: usize, names: &[(usize, &str)]) -> Result<Vec<usize>> {
        // A name may itself hold a comma.
        if self.0.contains(',') && names.iter().any(|(_, name)| *name == self.0) {
            return Ok(vec![find(&self.0, names)?]);
        }
        let mut chosen = Vec::new();
        for item in self.0.split(',').map(str::trim) {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            match (first.parse::<usize>(), last.parse::<usize>()) {
                (Ok(first), Ok(last)) if last < width && first <= last => {
                    chosen.extend(first..=last)
                }
                (Ok(first), Ok(last)) if names.iter().all(|(_, name)| *name != item) => {
                    ensure!(first <= last, "--columns {item} runs backwards");
                    bail!(
                        "there is no column {last}: the table has {}, counted from 0",
                        counted(width, "column")
                    );
                }
                _ => chosen.push(find(item, names)?),
            }
        }
        Ok(chosen)
    }

    /// Whether every column is chosen by a name, and all of those are among `names`.
    pub fn are_named_in(&self, names: &[(usize, &str)]) -> bool {
        let is_named = |item: &str| item.parse::<usize>().is_err() && find(item, names).is_ok();
        self.0.split(',').map(str::trim).all(is_named)
    }

    pub fn take_from(&self, array: Array, names: &[(usize, &str)]) -> Result<Array> {
        let (shape, width) = (&array.shape, array.width());
        ensure!(
            shape.len() <= 2,
            "--columns needs a table, but the array has the shape {shape:?}"
        );
        // A table of no rows still has a width, which one rank of a job must share with the others.
        if array.values.len() == 0 && (shape.len() < 2 || width == 0) {
            return Ok(array);
        }
        let chosen = self.resolve(width, names)?;
        let values: Values = with_values!(&array.values, values => {
            let rows = values.chunks(width);
            rows.flat_map(|row| chosen.iter().map(|&column| row[column])).collect::<Vec<_>>().into()
        });
        Ok(Array::table(values, chosen.len()))
    }
}

/// The column called `wanted`: exactly so, or else in another letter case.
fn find(wanted: &str, names: &[(usize, &str)]) -> Result<usize> {
    let matching = |same: &dyn Fn(&str) -> bool| {
        let mut columns: Vec<_> = names
            .iter()
            .filter(|(_, name)| same(name))
            .map(|&(column, _)| column)
            .collect();
        columns.dedup();
        columns
    };
    let mut found = matching(&|name| name == wanted);
    if found.is_empty() {
        found = matching(&|name| name.to_lowercase() == wanted.to_lowercase());
    }
    let wanted = quoted(wanted);
    match found[..] {
        [column] => Ok(column),
        [first, second, ..] => {
            bail!("columns {first} and {second} are both called {wanted}; choose by number")
        }
        [] if names.is_empty() => bail!(
            "there is no column {wanted}: the columns have no names, so choose by number, from 0"
        ),
        [] => bail!(
            "there is no column {wanted}; the names are {}",
            listed(names.iter().map(|(_, name)| quoted(name)))
        ),
    }
}
