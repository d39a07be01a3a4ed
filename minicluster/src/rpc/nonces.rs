//! Nonces, by which a server knows a call that is sent again, and answers it as it did the first time.

use parking_lot::Mutex;

use crate::node::Recent;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nonce(pub(crate) u128);

impl Nonce {
    /// A `nonce` of zero stands for none.
    pub(crate) fn new(group: u64, nonce: u64) -> Option<Self> {
        (nonce != 0).then_some(Self(u128::from(group) << 64 | u128::from(nonce)))
    }

    /// The token of the transaction that carries the call out.
    pub(crate) fn token(self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0.to_be_bytes())
    }
}

/// The answers that a server has given to the latest calls with nonces.
pub(crate) type Answers<T> = Mutex<Recent<Nonce, T, { 64 << 20 }>>;
