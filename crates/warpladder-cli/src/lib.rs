//! The warpladder command.
