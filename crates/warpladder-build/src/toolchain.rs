//! Finds the compiler and the source of `core`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;

/// The flags that make PTX are unstable, so they are tied to one compiler.
pub(crate) const RUSTC_VERSION: &str = "1.95.0";

/// What a build script inherits that would send a nested build to the wrong compiler or target.
const INHERITED: [&str; 8] = [
    "CARGO_BUILD_TARGET",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_INCREMENTAL",
    "CLIPPY_ARGS",
    "RUSTC",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
];

pub(crate) struct Toolchain {
    /// Whether the default compiler is another one, so that rustup is asked for ours.
    through_rustup: bool,
    core_source: PathBuf,
}

impl Toolchain {
    pub(crate) fn find() -> Result<Self, Error> {
        let version = |through_rustup| {
            let banner = output(tool("rustc", through_rustup).arg("--version"))?;
            Ok(banner
                .split_whitespace()
                .nth(1)
                .unwrap_or_default()
                .to_owned())
        };
        let found: String = version(false)?;
        let through_rustup = found != RUSTC_VERSION;
        if through_rustup && !version(true).is_ok_and(|version| version == RUSTC_VERSION) {
            return Err(Error::WrongCompiler { found });
        }

        let sysroot = output(tool("rustc", through_rustup).args(["--print", "sysroot"]))?;
        let named = env::var_os("RUST_SRC_PATH");
        let core_source = core_source(Path::new(sysroot.trim()), named, through_rustup)?;
        Ok(Self {
            through_rustup,
            core_source,
        })
    }

    /// A cargo that may use unstable flags and can rebuild `core`.
    pub(crate) fn cargo(&self) -> Command {
        let mut cargo = tool("cargo", self.through_rustup);
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", &self.core_source);
        cargo
    }
}

fn tool(name: &str, through_rustup: bool) -> Command {
    let mut command = Command::new(if through_rustup { "rustup" } else { name });
    if through_rustup {
        command.args(["run", RUSTC_VERSION, name]);
    }
    for variable in INHERITED {
        command.env_remove(variable);
    }
    command
}

/// The compiler's own copy comes first: editors set `RUST_SRC_PATH` to that of any version.
fn core_source(
    sysroot: &Path,
    named: Option<OsString>,
    through_rustup: bool,
) -> Result<PathBuf, Error> {
    let holds_core = |library: &Path| library.join("core/src/lib.rs").is_file();
    let own = sysroot.join("lib/rustlib/src/rust/library");
    let library = match named {
        Some(named) if !holds_core(&own) => named.into(),
        _ => own,
    };
    if holds_core(&library) {
        return Ok(library);
    }
    let toolchain = if through_rustup {
        format!(" --toolchain {RUSTC_VERSION}")
    } else {
        String::new()
    };
    let install = format!("rustup component add rust-src{toolchain}");
    Err(Error::MissingRustSrc {
        looked_in: library,
        install,
    })
}

/// Runs a program to its end, and returns what it printed on both streams.
pub(crate) fn run(command: &mut Command) -> Result<(String, String), Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    let result = command
        .output()
        .map_err(Error::io(format!("run {program}")))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if !result.status.success() {
        return Err(Error::Rejected {
            program,
            output: text(&result.stderr),
        });
    }
    Ok((text(&result.stdout), text(&result.stderr)))
}

pub(crate) fn output(command: &mut Command) -> Result<String, Error> {
    Ok(run(command)?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_rust_src_names_the_command_that_installs_it() {
        let sysroot = tempfile::tempdir().unwrap();
        let message = |pinned| {
            core_source(sysroot.path(), None, pinned)
                .unwrap_err()
                .to_string()
        };
        assert!(message(false).contains("\n    rustup component add rust-src\n"));
        assert!(message(true).contains("rustup component add rust-src --toolchain 1.95.0"));
    }

    #[test]
    fn a_named_copy_serves_where_the_compiler_has_none() {
        let (sysroot, copy) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let find = || core_source(sysroot.path(), Some(copy.path().into()), false);
        assert!(
            find()
                .unwrap_err()
                .to_string()
                .contains(copy.path().to_str().unwrap())
        );

        std::fs::create_dir_all(copy.path().join("core/src")).unwrap();
        std::fs::write(copy.path().join("core/src/lib.rs"), "").unwrap();
        assert_eq!(find().unwrap(), copy.path());
    }
}
