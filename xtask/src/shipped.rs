//! The PTX that the library ships.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

pub struct Ptx {
    pub path: PathBuf,
    /// The file's name, less `.ptx`.
    pub name: String,
    pub text: String,
}

pub fn files() -> Result<Vec<Ptx>> {
    let folder = crate::root().join("crates/warpladder/ptx");
    let mut files = Vec::new();
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str());
        if let Some(name) = name.and_then(|name| name.strip_suffix(".ptx")) {
            files.push(Ptx {
                name: name.to_owned(),
                text: fs::read_to_string(&path)?,
                path,
            });
        }
    }
    ensure!(!files.is_empty(), "{} holds no PTX", folder.display());
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}
