//! Everything that can go wrong.

use std::fmt;

use crate::Report;

/// Why a call failed. The [`Gpu`](crate::Gpu) stays usable after any of these.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The PTX is malformed, or holds something that the simulator or the posed card cannot run.
    #[non_exhaustive]
    Ptx {
        /// The line of the PTX text, from 1.
        line: u32,
        /// What is wrong there.
        message: String,
    },
    /// A name, an address, the arguments or the launch shape is not valid.
    Invalid(String),
    /// One of the simulator's stated limits was passed.
    Limit(String),
    /// An allocation does not fit.
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes asked for.
        requested: usize,
        /// The most that could have been given.
        available: usize,
    },
    /// The kernel is at fault.
    Fault(Box<Report>),
}

impl Error {
    pub(crate) fn ptx(line: u32, message: impl Into<String>) -> Error {
        let message = message.into();
        Error::Ptx { line, message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Ptx { line, message } => write!(f, "PTX line {line}: {message}"),
            Error::Invalid(message) | Error::Limit(message) => f.write_str(message),
            Error::OutOfMemory {
                requested,
                available,
            } => write!(
                f,
                "out of simulated memory: {requested} bytes requested, {available} available"
            ),
            Error::Fault(report) => report.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
