//! The entry points, named `<primitive>_<variant>_<step>_<instance>`.

mod operators;
#[cfg(any(feature = "sort", feature = "segsort"))]
mod sorts;
