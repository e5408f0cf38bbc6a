//! Makes a module of each `check.rs` under `book/exercises/`, so that no list is kept by hand.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Watching the whole folder would rebuild the marker whenever a learner saves a kernel. So
    // xtask lists the folders in this variable, and only the checks themselves are watched.
    println!("cargo::rerun-if-env-changed=WARPLADDER_EXERCISES");
    let exercises = Path::new(&env::var("CARGO_MANIFEST_DIR")?).with_file_name("exercises");
    let mut folders: Vec<PathBuf> = fs::read_dir(exercises)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<_>>()?;
    folders.retain(|folder| folder.join("check.rs").is_file());
    folders.sort();

    let (mut modules, mut list) = (String::new(), String::new());
    for (number, folder) in folders.iter().enumerate() {
        let check = folder.join("check.rs");
        let name = folder.file_name().unwrap_or_default();
        println!("cargo::rerun-if-changed={}", check.display());
        modules += &format!("#[path = {check:?}] mod check_{number};\n");
        list += &format!("Exercise {{ folder: {name:?}, check: check_{number}::CHECK }},\n");
    }
    let code = format!(
        "{modules}/// In the order of their folders.\npub static EXERCISES: &[Exercise] = &[{list}];"
    );
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("exercises.rs"),
        code,
    )?)
}
