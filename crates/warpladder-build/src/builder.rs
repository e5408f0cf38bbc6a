//! Drives cargo.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::compact::{compact, compact_each};
use crate::toolchain::{Toolchain, output, run};
use crate::{Error, watch};

pub(crate) const TARGET: &str = "nvptx64-nvidia-cuda";

pub(crate) const HOPPER: &str = "90a";

const FLAGS_FOR_EVERY_CRATE: [&str; 7] = [
    // `line-tables-only` gives PTX that ptxas rejects.
    "-Cdebuginfo=line-directives-only",
    // Jump threading copies a barrier into both arms of a branch.
    "-Zmir-enable-passes=-JumpThreading",
    // So does LLVM with a call that holds one, unless told that any call might.
    "-Cllvm-args=-force-attribute=convergent",
    // An array stays in registers only if every call on it is inlined and every loop over it is
    // unrolled, and Rust has no attribute for the second.
    "-Cllvm-args=-inline-threshold=100000",
    "-Cllvm-args=-unroll-threshold=5000",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
];

/// A profile of our own, which the workspace's settings for `release` cannot spoil.
const PROFILE: [&str; 9] = [
    "inherits='release'",
    "opt-level=3",
    "lto='fat'",
    "codegen-units=1",
    "panic='abort'",
    "debug=false",
    "strip=false",
    "incremental=false",
    "overflow-checks=false",
];

/// Builds one crate of kernels into one self-contained PTX text, the same on every machine.
#[derive(Clone, Debug)]
pub struct PtxBuilder {
    crate_path: PathBuf,
    features: Vec<String>,
    environment: Vec<(String, String)>,
    architecture: String,
    target_dir: Option<PathBuf>,
    destination: Option<PathBuf>,
}

impl PtxBuilder {
    /// Starts a build of the `no_std` library crate in the folder `crate_path`.
    pub fn new(crate_path: impl Into<PathBuf>) -> Self {
        Self {
            crate_path: crate_path.into(),
            features: Vec::new(),
            environment: Vec::new(),
            architecture: "75".into(),
            target_dir: None,
            destination: None,
        }
    }

    /// Turns on a cargo feature of the crate.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.features.push(name.into());
        self
    }

    /// Sets a variable that the crate reads as it is compiled.
    #[doc(hidden)]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// The oldest GPU that must run the code: 80 for sm_80. The default is 75.
    pub fn architecture(mut self, sm: u32) -> Self {
        self.architecture = sm.to_string();
        self
    }

    /// Builds for sm_90a, which adds `wgmma`. That runs only on an H100 or H200, with a driver for
    /// CUDA 12.
    pub fn for_hopper(mut self) -> Self {
        self.architecture = HOPPER.into();
        self
    }

    /// Where intermediate files go. The default is under `OUT_DIR` in a build script, and else
    /// under the `target` folder of the crate's workspace.
    pub fn target_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.target_dir = Some(path.into());
        self
    }

    /// Also writes the PTX to a file, unless the file already holds it.
    pub fn copy_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.destination = Some(path.into());
        self
    }

    /// Builds the crate and returns its PTX. In a build script, it tells cargo to watch the crate
    /// and its path dependencies.
    pub fn build(&self) -> Result<String, Error> {
        let setup = self.prepare()?;
        let ptx = compact(&self.compile(&setup)?, &|path| setup.holds(path))?;
        if let Some(path) = &self.destination {
            write_if_changed(path, &ptx).map_err(Error::io(format!("write {}", path.display())))?;
        }
        Ok(ptx)
    }

    /// Builds the crate, and returns each kernel's name and a PTX text of that kernel alone. The
    /// texts give no source positions in files whose paths contain `unmarked`.
    #[doc(hidden)]
    pub fn build_each(&self, unmarked: &str) -> Result<Vec<(String, String)>, Error> {
        let setup = self.prepare()?;
        let is_marked = |path: &str| !path.contains(unmarked) && setup.holds(path);
        compact_each(&self.compile(&setup)?, &is_marked)
    }

    /// Returns rustc's verbose assembly.
    fn compile(&self, setup: &Setup) -> Result<String, Error> {
        if env::var_os("OUT_DIR").is_some() && env::var_os("OPT_LEVEL").is_some() {
            for path in watch::sources(setup.toolchain.cargo(), &setup.manifest, &self.features)? {
                println!("cargo::rerun-if-changed={}", path.display());
            }
        }

        // Cargo skips a build that is fresh, so each one keeps its assembly in a file of its own.
        let mut build = DefaultHasher::new();
        (&setup.manifest, &self.features, &self.environment).hash(&mut build);
        let assembly = setup.target_dir.join(format!("{:016x}.s", build.finish()));
        run(self
            .cargo(setup, "rustc")
            .args(["--crate-type", "staticlib", "--", "-Zverbose-asm"])
            .arg(format!("--emit=asm={}", assembly.display())))?;

        fs::read_to_string(&assembly).map_err(Error::io(format!("read {}", assembly.display())))
    }

    /// Fails as [`build`](Self::build) would if the compiler or `rust-src` is missing, and builds nothing.
    #[doc(hidden)]
    pub fn check_toolchain() -> Result<(), Error> {
        Toolchain::find().map(drop)
    }

    /// A cargo that can rebuild the standard library, for a target that has none installed.
    #[doc(hidden)]
    pub fn cargo_with_sources() -> Result<Command, Error> {
        Ok(Toolchain::find()?.cargo())
    }

    /// Runs clippy on the crate as device code, with warnings denied.
    #[doc(hidden)]
    pub fn clippy(&self) -> Result<(), Error> {
        run(self
            .cargo(&self.prepare()?, "clippy")
            .args(["--", "-Dwarnings"]))
        .map(drop)
    }

    fn prepare(&self) -> Result<Setup, Error> {
        let absolute = |path: &Path| {
            std::path::absolute(path).map_err(Error::io(format!("find {}", path.display())))
        };
        let manifest = absolute(&self.crate_path.join("Cargo.toml"))?;
        if !manifest.is_file() {
            return Err(Error::NoCrate(self.crate_path.clone()));
        }
        let toolchain = Toolchain::find()?;
        let locate = [
            "locate-project",
            "--workspace",
            "--message-format=plain",
            "--manifest-path",
        ];
        let mut workspace =
            PathBuf::from(output(toolchain.cargo().args(locate).arg(&manifest))?.trim());
        workspace.pop();

        let base = (self.target_dir.clone())
            .or_else(|| env::var_os("OUT_DIR").map(PathBuf::from))
            .unwrap_or_else(|| workspace.join("target"));
        let target_dir = absolute(&base.join(format!("ptx-sm_{}", self.architecture)))?;
        Ok(Setup {
            toolchain,
            manifest,
            workspace,
            target_dir,
        })
    }

    fn cargo(&self, setup: &Setup, subcommand: &str) -> Command {
        let cpu = format!("-Ctarget-cpu=sm_{}", self.architecture);
        let version = match self.architecture == HOPPER {
            true => "-Ctarget-feature=+ptx80",
            false => "-Ctarget-feature=+ptx78",
        };
        let flags = [&[cpu.as_str(), version][..], &FLAGS_FOR_EVERY_CRATE].concat();

        let mut cargo = setup.toolchain.cargo();
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.envs(self.environment.iter().cloned());
        cargo.args([
            subcommand,
            "--quiet",
            "--lib",
            "--target",
            TARGET,
            "-Zbuild-std=core",
        ]);
        cargo.arg("--manifest-path").arg(&setup.manifest);
        cargo.arg("--target-dir").arg(&setup.target_dir);
        cargo.args(["--features", &self.features.join(","), "--profile", "ptx"]);
        for setting in PROFILE {
            cargo.args(["--config", &format!("profile.ptx.{setting}")]);
        }
        cargo
    }
}

/// The tools and absolute paths of one build.
struct Setup {
    toolchain: Toolchain,
    manifest: PathBuf,
    workspace: PathBuf,
    target_dir: PathBuf,
}

impl Setup {
    /// Whether a path in the debug information is a file of the workspace.
    fn holds(&self, path: &str) -> bool {
        Path::new(path).is_relative() && self.workspace.join(path).is_file()
    }
}

/// An untouched file keeps its time, so that what includes it is not rebuilt.
fn write_if_changed(path: &Path, text: &str) -> std::io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, text)
}
