//! The answers that a server remembers, so that a call which is sent again does not apply again.
//!
//! They are in memory only, so a retry that reaches another server can apply twice.

use std::collections::{BTreeMap, VecDeque};

use parking_lot::Mutex;

/// The oldest answers are forgotten beyond this size.
const CAPACITY: usize = 64 << 20;
/// About what an entry takes besides its answer.
const OVERHEAD: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Nonce(u128);

impl Nonce {
    /// Zero stands for none.
    pub(super) fn new(group: u64, nonce: u64) -> Option<Self> {
        (nonce != 0).then_some(Self(u128::from(group) << 64 | u128::from(nonce)))
    }

    /// Names the transaction that runs the call.
    pub(super) fn token(self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0.to_be_bytes())
    }
}

#[derive(Default)]
pub(super) struct Nonces<T>(Mutex<Remembered<T>>);

#[derive(Default)]
struct Remembered<T> {
    answers: BTreeMap<Nonce, T>,
    /// Oldest first, with their sizes.
    order: VecDeque<(Nonce, usize)>,
    size: usize,
}

impl<T: Clone> Nonces<T> {
    pub(super) fn recall(&self, nonce: Option<Nonce>) -> Option<T> {
        self.0.lock().answers.get(&nonce?).cloned()
    }

    pub(super) fn remember(&self, nonce: Nonce, answer: T, answer_size: usize) {
        let Remembered { answers, order, size } = &mut *self.0.lock();
        while *size > CAPACITY
            && let Some((oldest, freed)) = order.pop_front()
        {
            answers.remove(&oldest);
            *size -= freed;
        }
        answers.insert(nonce, answer);
        order.push_back((nonce, answer_size + OVERHEAD));
        *size += answer_size + OVERHEAD;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_oldest_are_forgotten() {
        let nonces = Nonces::default();
        (1..=4).for_each(|n| nonces.remember(Nonce::new(0, n).unwrap(), n, CAPACITY / 2));
        let recalled = [0, 1, 2, 3, 4].map(|n| nonces.recall(Nonce::new(0, n)));
        assert_eq!(recalled, [None, None, None, Some(3), Some(4)]);
    }
}
