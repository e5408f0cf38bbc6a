//! The CUDA C++ peers of the benchmark: their sources, and their build into shared libraries.
//!
//! The sources are embedded so that an installed command can build them. A library's file name
//! holds a hash of its source and flags, so a stale one is never loaded.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// One `.cu` file, built into a shared library of its own.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Source {
    name: &'static str,
    text: &'static str,
}

macro_rules! sources {
    ($($constant:ident = $name:literal),* $(,)?) => {
        $(
            #[doc = concat!("`", $name, ".cu`.")]
            pub const $constant: Source = Source { name: $name, text: include_str!(concat!($name, ".cu")) };
        )*
        /// Every peer.
        pub const ALL: &[Source] = &[$($constant),*];
    };
}

sources! {
    GALAXY = "galaxy",
    REDUCE = "reduce",
    SCAN = "scan",
    SORT = "sort",
    SEGSORT = "segsort",
}

/// The PyTorch peer of k-means, for `python3`.
pub const KMEANS_SCRIPT: &str = include_str!("kmeans.py");

const HEADER: &str = include_str!("call.cuh");

// Hidden symbols let two versions of CUB share a process.
const FLAGS: &[&str] = &[
    "-std=c++17",
    "-O3",
    "-DNDEBUG",
    "--shared",
    "--cudart=static",
    "-Xcompiler=-fPIC,-fvisibility=hidden",
    "-Xlinker=--strip-all,--exclude-libs=ALL",
    "-Xfatbin=-compress-all",
];

/// Whether `nvcc` is on the `PATH`. The flags are those of a Linux build.
pub fn can_build() -> bool {
    cfg!(target_os = "linux") && Command::new("nvcc").arg("--version").output().is_ok()
}

impl Source {
    /// The file's name without `.cu`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The libraries in `folder` that were built from this source for `arch`, such as `sm_90`.
    pub fn built_in(&self, folder: &Path, arch: &str) -> Vec<PathBuf> {
        let prefix = self.file_prefix(arch);
        let mut found: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten())
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
            .map(|entry| entry.path())
            .collect();
        found.sort();
        found
    }

    /// Builds this source into `cache`, unless it is there: once with nvcc's own CUB and, if it uses
    /// CUB, once more for each include folder in `WARPLADDER_CCCL`. `announce` is called before
    /// each slow step.
    pub fn build(&self, cache: &Path, arch: &str, announce: impl Fn(&str)) -> Result<Vec<PathBuf>> {
        let nvcc = Command::new("nvcc").arg("--version").output();
        let nvcc_version = nvcc.context("cannot run nvcc")?.stdout;
        let mut includes = vec![None];
        if let Some(list) = env::var_os("WARPLADDER_CCCL").filter(|_| self.text.contains("<cub/")) {
            let folders = env::split_paths(&list).filter(|folder| folder != Path::new(""));
            includes.extend(folders.map(Some));
        }
        let build_one = |include: Option<PathBuf>| {
            let cub_version = include.as_deref().map(cub_version_header).transpose()?;
            let toolchain = hash((&nvcc_version, cub_version));
            let library = cache.join(format!("{}{toolchain:08x}.so", self.file_prefix(arch)));
            if !library.exists() {
                announce(&format!("building the {} peer for {arch}", self.name));
                self.compile(arch, include.as_deref(), cache, &library)?;
            }
            Ok(library)
        };
        includes.into_iter().map(build_one).collect()
    }

    fn file_prefix(&self, arch: &str) -> String {
        format!("{}-{arch}-{:08x}-", self.name, hash((self, HEADER, FLAGS)))
    }

    fn compile(
        &self,
        arch: &str,
        include: Option<&Path>,
        cache: &Path,
        library: &Path,
    ) -> Result<()> {
        fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let folder = tempfile::tempdir_in(cache)?;
        let (source, output) = (folder.path().join("peer.cu"), folder.path().join("peer.so"));
        fs::write(&source, self.text)?;
        fs::write(folder.path().join("call.cuh"), HEADER)?;

        let mut nvcc = Command::new("nvcc");
        nvcc.args(FLAGS).arg(format!("-arch={arch}"));
        if let Some(include) = include {
            nvcc.arg("-I").arg(include);
        }
        let run = nvcc.arg(&source).arg("-o").arg(&output).output()?;
        let complaint = String::from_utf8_lossy(&run.stderr);
        ensure!(
            run.status.success(),
            "nvcc failed on {}.cu:\n{complaint}",
            self.name
        );
        // Renaming last means that an interrupted build leaves no library behind.
        Ok(fs::rename(output, library)?)
    }
}

/// Where built peers are kept: `$XDG_CACHE_HOME/warpladder/peers`, by default under `~/.cache`.
pub fn cache_folder() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = cache.context("no home folder to keep the peers in: set XDG_CACHE_HOME")?;
    Ok(cache.join("warpladder/peers"))
}

fn cub_version_header(include: &Path) -> Result<Vec<u8>> {
    let header = include.join("cub/version.cuh");
    fs::read(&header).with_context(|| format!("WARPLADDER_CCCL: cannot read {}", header.display()))
}

fn hash(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_only_libraries_of_the_same_source_and_architecture() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let edited = Source {
            text: "// edited",
            ..SORT
        };
        for (source, arch) in [
            (SORT, "sm_90"),
            (SORT, "sm_75"),
            (SEGSORT, "sm_90"),
            (edited, "sm_90"),
        ] {
            fs::write(folder.path().join(source.file_prefix(arch) + "0.so"), "")?;
        }
        let expected = folder.path().join(SORT.file_prefix("sm_90") + "0.so");
        assert_eq!(SORT.built_in(folder.path(), "sm_90"), [expected]);
        Ok(())
    }
}
