//! A bound on the memory that one call takes.
//!
//! The size of a call does not bound that. It names a row once for all its cells, and its columns and attributes once for
//! all its rows, while HBase's protocol repeats them. And a short call can ask for a large reply.

use super::exception::{Answer, Exception};

const MAX_BYTES: usize = 512 << 20;
/// What a cell, a column or an attribute takes in memory beyond its bytes, roughly.
const OVERHEAD: usize = 64;

/// What an item counts for that is made of these parts.
pub(super) fn cost<const N: usize>(parts: [&[u8]; N]) -> usize {
    OVERHEAD + parts.iter().map(|part| part.len()).sum::<usize>()
}

pub(super) fn check(bytes: usize) -> Answer<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let cause =
        format!("its cells would take over {} MiB; split it into several calls", MAX_BYTES >> 20);
    Err(Exception::Internal(cause))
}
