//! Points in a stream, to wait for and to time.

use std::time::Duration;

use crate::backend::Marker;
use crate::{Result, Stream};

/// A point in a stream, from [`Stream::record`].
pub struct Event(Box<dyn Marker>);

impl Stream {
    /// Marks the point after all the work enqueued so far.
    pub fn record(&self) -> Result<Event> {
        self.queue().record().map(Event)
    }

    /// Holds back this stream's later work until `event` is reached. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.queue().wait_for(&*event.0)
    }
}

impl Event {
    /// Waits until the point is reached.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// Waits for both points, and returns the GPU's time between them.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) on the simulator, which predicts no times.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        self.0.elapsed_since(&*earlier.0)
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Event")
    }
}
