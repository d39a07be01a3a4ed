//! Where an emulator keeps the nodes that should outlive it.

use std::io;

/// A durable map from keys to values, for [`Emulator::recover`](crate::Emulator::recover). What they
/// mean is the emulator's business.
///
/// It is called with the tree locked, so every request waits while it writes.
pub trait Journal: Send + 'static {
    /// Every key and its value, in any order.
    fn read(&mut self) -> io::Result<Vec<(String, Vec<u8>)>>;

    /// Sets each key that has a value and removes the others, durably, and all or none. No key comes
    /// twice.
    ///
    /// On an error the emulator undoes the request, and answers
    /// [`ConnectionLoss`](crate::ErrorKind::ConnectionLoss). Changes that failed must not be read back
    /// once a later write has succeeded.
    fn write(&mut self, changes: &[(String, Option<Vec<u8>>)]) -> io::Result<()>;
}
