//! What `reduce` and `scan` share.

use anyhow::{Result, anyhow};

use crate::message::quoted;
use crate::number::Number;

/// Calls `$args.$method(the library's operation, the oracle's, ...)`.
macro_rules! with_op {
    ($op:ident, $args:ident.$method:ident($($rest:expr),*)) => {
        $args.$method(warpladder::op::$op, warpladder_oracle::op::$op, $($rest),*)
    };
}
pub(super) use with_op;

/// The value of `--init`, whose type is that of the result.
pub fn initial_value<V: Number>(text: Option<&str>) -> Result<Option<V>> {
    let parse = |text| {
        V::parse(text).map_err(|why| {
            anyhow!(
                "--init {} {why}; the result's type follows the input's, which --dtype sets",
                quoted(text)
            )
        })
    };
    text.map(parse).transpose()
}
