//! Atom coordinates from a Protein Data Bank file, in the order of the file.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, ensure};

use super::lines::Lines;
use crate::array::Array;
use crate::message::{counted, note, quoted};
use crate::number::Number;

// Fields have fixed places, and wide coordinates touch each other.
const ALTERNATE_LOCATION: Range<usize> = 16..17;
const RESIDUE: Range<usize> = 21..27;
const COORDINATES: [Range<usize>; 3] = [30..38, 38..46, 46..54];

fn is_atom(line: &str) -> bool {
    line.starts_with("ATOM") || line.starts_with("HETATM")
}

/// Whether a file with some other extension is a PDB file.
pub fn has_atoms(text: &str) -> bool {
    const LONGEST_PREAMBLE: usize = 20_000;
    Lines::new(text)
        .take(LONGEST_PREAMBLE)
        .any(|(_, line)| is_atom(line) && position(line).is_ok())
}

fn position(line: &str) -> Result<[f64; 3]> {
    let mut position = [0.0; 3];
    for (value, field) in position.iter_mut().zip(COORDINATES) {
        let place = || format!("columns {}-{}", field.start + 1, field.end);
        let text = line
            .get(field.clone())
            .with_context(|| format!("{}: the coordinate is missing or cut short", place()))?;
        *value = f64::parse(text.trim())
            .map_err(|why| anyhow!("{}: {} {why}", place(), quoted(text)))?;
    }
    Ok(position)
}

/// The ATOM and HETATM records of the first model, each residue in its first location.
pub fn read(name: &str, text: &str) -> Result<Array> {
    let mut coordinates = Vec::new();
    let mut first_locations = HashMap::new();
    let mut alternates = 0;
    let mut lines = Lines::new(text);
    for (number, line) in lines.by_ref() {
        if is_atom(line) {
            let position = position(line).map_err(|why| anyhow!("line {number}, {why}"))?;
            let location = line
                .get(ALTERNATE_LOCATION)
                .filter(|&location| location != " ");
            if location.is_some()
                && location != *first_locations.entry(line.get(RESIDUE)).or_insert(location)
            {
                alternates += 1;
            } else {
                coordinates.extend(position);
            }
        } else if !coordinates.is_empty()
            && matches!(
                line.split_whitespace().next(),
                Some("END" | "ENDMDL" | "MODEL")
            )
        {
            break;
        }
    }
    ensure!(
        !coordinates.is_empty(),
        "there are no ATOM or HETATM records"
    );
    if alternates > 0 {
        note(format!(
            "{name}: skipped {} of atoms",
            counted(alternates, "alternate location")
        ));
    }
    if let Some((number, _)) = lines.find(|(_, line)| is_atom(line)) {
        note(format!(
            "{name}: read the first model, and skipped the atoms from line {number} on"
        ));
    }
    Ok(Array::table(coordinates, 3))
}
