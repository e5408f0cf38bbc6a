//! What the library promises besides right answers.

pub mod errors;
mod memory;
pub mod out_of_memory;
mod streams;
