//! Results, on standard output or in a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::array::{Array, with_values};
use crate::mpi::Job;
use crate::npy::{self, Raw};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct WriteOptions {
    /// Write the result to FILE instead: .npy, .csv, .tsv, .json, or else plain text
    #[arg(short, long, value_name = "FILE", value_parser = destination())]
    output: Option<PathBuf>,

    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl WriteOptions {
    /// The options of one rank, if the file's name holds `{rank}`. Only the first rank prints.
    pub fn of_rank(&self, job: &dyn Job) -> Option<Self> {
        Some(Self {
            output: Some(job.own_path(self.output.as_deref()?)?),
            json: self.json && job.rank() == 0,
        })
    }

    /// Whether [`write`](Self::write) writes to `path`, where `-` is standard output.
    pub fn goes_to(&self, path: &Path) -> bool {
        let whole = |path| std::path::absolute(path).ok();
        match self.output.as_deref() {
            None => path == "-",
            Some(output) => whole(output) == whole(path) || (self.json && path == "-"),
        }
    }

    /// Writes `result` as numbers, or `report`, which holds it and more, as JSON.
    pub fn write(&self, result: &Array, report: &impl Serialize) -> Result<()> {
        match self.output.as_deref().filter(|path| *path != "-") {
            Some(path) if has_extension(path, "json") => to_file(path, |file| json(file, report))?,
            Some(path) => save(path, result)?,
            None if self.json => {}
            None => to_stdout(|out| text(out, result, " "))?,
        }
        if self.json {
            print_json(report)?;
        }
        Ok(())
    }
}

/// Parses the path of a file to write, so that a wrong one is refused before the work is done.
pub fn destination() -> impl clap::builder::TypedValueParser<Value = PathBuf> {
    use clap::builder::TypedValueParser;
    clap::builder::PathBufValueParser::new().try_map(|path| check_destination(&path).map(|()| path))
}

pub fn check_destination(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "this is a folder, not a file");
    ensure!(
        folder(path).is_dir(),
        "there is no folder {}",
        folder(path).display()
    );
    Ok(())
}

/// What messages call an output.
pub fn name(path: &Path) -> String {
    if path == "-" {
        "standard output".into()
    } else {
        path.display().to_string()
    }
}

/// Writes an array in the format that the file's extension names, or for `-` prints it.
pub fn save(path: &Path, array: &Array) -> Result<()> {
    if path == "-" {
        return to_stdout(|out| text(out, array, " "));
    }
    to_file(path, |file| {
        if has_extension(path, "npy") {
            npy::write(file, array)
        } else if has_extension(path, "json") {
            json(file, array)
        } else if has_extension(path, "csv") {
            text(file, array, ",")
        } else if has_extension(path, "tsv") {
            text(file, array, "\t")
        } else {
            text(file, array, " ")
        }
    })
}

pub fn save_raw(path: &Path, raw: &Raw) -> Result<()> {
    match has_extension(path, "npy") {
        true => to_file(path, |file| raw.write(file)),
        false => save(path, &raw.widened()?),
    }
}

pub fn print_json(report: &impl Serialize) -> Result<()> {
    to_stdout(|out| json(out, report))
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match buffered(io::stdout().lock(), write) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn to_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, write).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing
        .as_ref()
        .is_some_and(|metadata| !metadata.is_file())
    {
        // A device or a pipe must be written to, not replaced.
        return buffered(File::create(path)?, write);
    }
    // Follows a link, so that it goes on pointing at the result.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    // `create_new` gives the usual permissions; a temporary file's own are private.
    let draft = tempfile::Builder::new().make_in(folder(&path), |draft| File::create_new(draft))?;
    if let Some(metadata) = existing {
        if metadata.permissions().readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    buffered(draft.as_file(), write)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

fn buffered(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write(&mut out)?;
    out.flush()
}

fn folder(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| *folder != "")
        .unwrap_or(Path::new("."))
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

fn text(out: &mut dyn Write, array: &Array, separator: &str) -> io::Result<()> {
    let width = array.width().max(1);
    with_values!(&array.values, values => values.iter().zip(1usize..).try_for_each(|(value, count)| {
        write!(out, "{value:?}{}", if count.is_multiple_of(width) { "\n" } else { separator })
    }))
}

fn json(out: &mut dyn Write, report: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, report)?;
    writeln!(out)
}
