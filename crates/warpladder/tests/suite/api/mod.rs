//! What the library promises besides right answers.

mod errors;
mod memory;
mod out_of_memory;
mod streams;
