//! Figures drawn from the simulator's traces. They are inline SVG, coloured by `book/theme/`.

/// The library's own PTX, which the figures launch by hand to choose their shapes.
macro_rules! shipped {
    ($file:literal) => {
        warpladder::Program::new(include_str!(concat!(
            "../../../../crates/warpladder/ptx/",
            $file
        )))
    };
}

mod access;
mod scenes;
mod stepper;
mod svg;
mod touches;

pub use access::{banks, sectors};
pub use scenes::steps;
pub use touches::touches;
