//! The command as a user runs it.

mod arrays;
mod bench;
mod check;
mod devices;
mod fold;
mod output;
mod run;
mod sort;
mod tables;
