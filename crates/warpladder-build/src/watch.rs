//! What a build script must watch, so that its PTX never lags behind the host's idea of it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;
use crate::toolchain::output;

/// The sources of a crate, and of each crate that it reaches by a path. Those of a registry or a
/// git revision cannot change.
pub(crate) fn sources(
    mut cargo: Command,
    manifest: &Path,
    features: &[String],
) -> Result<Vec<PathBuf>, Error> {
    cargo.args(["tree", "--edges=normal", "--prefix=none", "--color=never"]);
    cargo.args(["--target", crate::builder::TARGET]);
    cargo.args(["--features", &features.join(",")]);
    let tree = output(cargo.arg("--manifest-path").arg(manifest))?;
    let folders = tree.lines().filter_map(local_folder);
    Ok(folders
        .flat_map(|folder| [folder.join("src"), folder.join("Cargo.toml")])
        .collect())
}

/// The folder in a line such as `name v1.0.0 (/folder)`. A repeat ends in `(*)`, and gives none.
fn local_folder(line: &str) -> Option<PathBuf> {
    let line = line.replacen(" (proc-macro)", "", 1);
    let folder = Path::new(line.split_once(" (")?.1.strip_suffix(')')?);
    folder.join("Cargo.toml").is_file().then(|| folder.into())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_crate_that_the_kernels_depend_on_is_watched_too() {
        let root = tempfile::tempdir().unwrap();
        for (folder, name, rest) in [
            (
                "kernels",
                "kernels",
                "[workspace]\n[dependencies]\nshapes.path = '../shapes (new)'",
            ),
            ("shapes (new)", "shapes", ""),
        ] {
            let folder = root.path().join(folder);
            fs::create_dir_all(folder.join("src")).unwrap();
            fs::write(folder.join("src/lib.rs"), "").unwrap();
            let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}");
            fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        }
        let manifest = root.path().join("kernels/Cargo.toml");
        let watched = sources(Command::new(env!("CARGO")), &manifest, &[]).unwrap();
        for path in ["kernels/src", "shapes (new)/src", "shapes (new)/Cargo.toml"] {
            assert!(watched.iter().any(|it| it.ends_with(path)), "{watched:?}");
        }
    }
}
