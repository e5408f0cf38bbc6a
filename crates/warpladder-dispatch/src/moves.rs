//! Moving items, whatever they mean.

use warpladder::{Error, Keep, Result, Stream};

use crate::dtype::with_word;
use crate::{Call, OnDevice, OnHost};

/// From `[mask, items]`, with a byte in the mask for each item, to `[kept, count]`. Only the start of
/// `kept` is written, though it is as long as the items.
pub struct Select;

/// From `[positions, items]` to `[gathered]`.
pub struct Gather;

impl Call for Select {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([mask, items], [kept, count], _) = arguments.split()?;
        let (keep, count) = (Keep::nonzero(mask.bytes), count.typed::<i64>()?);
        with_word!(items.dtype, W => stream.select(keep, items.typed::<W>()?, kept.typed()?, count))
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([mask, items], [kept, count], _) = arguments.split()?;
        Error::check_len("the mask", items.count(), mask.bytes.len())?;
        let positions = || (0..items.count()).filter(|&index| mask.bytes[index] != 0);
        kept.gather(items, positions());
        count.write([positions().count()])
    }
}

impl Call for Gather {
    fn enqueue<'a>(&self, stream: &'a Stream, arguments: OnDevice<'a>) -> Result<()> {
        let ([positions, items], [gathered], _) = arguments.split()?;
        let positions = positions.typed::<i64>()?;
        with_word!(items.dtype, W => stream.gather(positions, items.typed::<W>()?, gathered.typed()?))
    }

    fn in_loops(&self, arguments: OnHost<'_>) -> Result<()> {
        let ([positions, items], [gathered], _) = arguments.split()?;
        let positions = positions.typed::<i64>()?;
        for (index, &at) in positions.iter().enumerate() {
            within(index, at.into(), items.count())?;
        }
        gathered.gather(items, positions.iter().map(|&at| at as usize));
        Ok(())
    }
}

/// The position that item `index` holds, if it lies within `len` items.
pub(crate) fn within(index: usize, position: i128, len: usize) -> Result<usize> {
    match usize::try_from(position) {
        Ok(position) if position < len => Ok(position),
        _ => Err(Error::InvalidPosition {
            index: index as u64,
            position,
            len: len as u64,
        }),
    }
}
