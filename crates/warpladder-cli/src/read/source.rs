//! Opens a file and tells its format.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};

use super::{matrix_market, pdb};
use crate::npy;
use crate::write::has_extension;

pub enum Source {
    Npy { reader: Box<dyn Read>, bytes: u64 },
    MatrixMarket(String),
    Pdb { name: String, text: String },
    Table { name: String, text: String },
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut reader, bytes) = open(path)?;
        let mut start = Vec::new();
        reader
            .by_ref()
            .take(npy::MAGIC.len() as u64)
            .read_to_end(&mut start)?;
        match &start[..] {
            npy::MAGIC => {
                let reader = Box::new(npy::MAGIC.chain(reader));
                return Ok(Self::Npy { reader, bytes });
            }
            [0x1f, 0x8b, ..] => bail!("this is a gzip file; unpack it first"),
            [b'P', b'K', 3, 4, ..] => {
                bail!("this is a zip archive, such as .npz or .xlsx; save the data as .npy or CSV")
            }
            _ => ensure!(
                !has_extension(path, "npy"),
                "this is not a .npy file: it does not start with NumPy's signature"
            ),
        }
        let (name, text) = (name(path), decode(start.as_slice().chain(reader))?);
        Ok(
            if has_extension(path, "mtx") || matrix_market::has_banner(&text) {
                Self::MatrixMarket(text)
            } else if has_extension(path, "pdb") || pdb::has_atoms(&text) {
                Self::Pdb { name, text }
            } else {
                Self::Table { name, text }
            },
        )
    }
}

/// What messages call an input.
pub fn name(path: &Path) -> String {
    if path == "-" {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

pub fn text(path: &Path) -> Result<String> {
    decode(open(path)?.0)
}

fn decode(mut reader: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A reader and its length, which for a pipe is known only by reading it all.
fn open(path: &Path) -> Result<(Box<dyn Read>, u64)> {
    static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
    let mut bytes = Vec::new();
    if path == "-" {
        ensure!(
            !STDIN_TAKEN.swap(true, Ordering::Relaxed),
            "only one of the files can be `-`"
        );
        io::stdin().read_to_end(&mut bytes)?;
    } else {
        ensure!(!path.is_dir(), "this is a folder, not a file");
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            return Ok((Box::new(file), metadata.len()));
        }
        file.read_to_end(&mut bytes)?;
    }
    let len = bytes.len() as u64;
    Ok((Box::new(Cursor::new(bytes)), len))
}
