//! Why a build failed.

use std::path::PathBuf;

use crate::toolchain::RUSTC_VERSION;

/// Why a build failed, and what to do about it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The one supported compiler is not installed.
    #[error(
        "kernels are built with rustc {RUSTC_VERSION} exactly, and the default is {found}. \
         Install it with\n    rustup toolchain install {RUSTC_VERSION} --component rust-src"
    )]
    WrongCompiler {
        /// The default compiler's version.
        found: String,
    },

    /// The source of `core` is not installed.
    #[error(
        "building kernels needs the source of `core`, which is not in {}. Install it with\n    \
         {install}\nor set RUST_SRC_PATH to the `library` folder of rust-src {RUSTC_VERSION}",
        looked_in.display()
    )]
    MissingRustSrc {
        /// Where it should have been.
        looked_in: PathBuf,
        /// The command that installs it.
        install: String,
    },

    /// The path names no crate.
    #[error("{} has no Cargo.toml", .0.display())]
    NoCrate(PathBuf),

    /// The compiler or the assembler rejected the code.
    #[error("{program} failed:\n{output}")]
    Rejected {
        /// Which of them.
        program: String,
        /// What it printed.
        output: String,
    },

    /// The crate exports no kernel.
    #[error("the crate exports no kernel: add `warpladder_device::entry!(\"name\", YourKernel);`")]
    NoKernels,

    /// The code calls a function that has no GPU implementation.
    #[error("a kernel calls `{0}`, which does not exist on the GPU")]
    Unresolved(String),

    /// A file could not be used, or a program could not be started.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was being done.
        action: String,
        /// What the system said.
        cause: std::io::Error,
    },
}

// A build script that returns an error prints it with `Debug`, and the advice must stay readable.
impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

impl Error {
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::Io {
            action: action.into(),
            cause,
        }
    }
}
