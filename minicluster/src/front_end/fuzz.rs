//! What the fuzz tests of the decoders share.

use std::ops::Range;

use fastrand::Rng;

pub(super) fn seeds(usual: u64) -> Range<u64> {
    0..std::env::var("FUZZ_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

pub(super) fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
    for _ in 0..rng.u8(1..3) {
        let at = rng.usize(..=bytes.len());
        match (rng.u8(..6), bytes.get_mut(at)) {
            (0, _) => bytes.truncate(at),
            (1, _) | (_, None) => bytes.insert(at, rng.u8(..)),
            (2, Some(byte)) => *byte = [0, 1, 0x7f, 0x80, 0xff][rng.usize(..5)],
            (_, Some(byte)) => *byte ^= 1 << rng.u8(..8),
        }
    }
}
