//! A Bloom filter over a file's rows, so that a point read skips most files unread.
//!
//! The hash and the probe sequence are part of the file format, which is why they are spelled out
//! here and not left to a library that may change them.

use bytes::Bytes;

use crate::model::key::row_prefix;

/// With seven probes, this lets through about one absent row in a hundred.
const BITS_PER_ROW: usize = 10;
const PROBES: u64 = 7;

/// A row as every file's filter knows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowHash(u64);

impl RowHash {
    pub(crate) fn of(row: &[u8]) -> Self {
        Self::of_prefix(&row_prefix(row))
    }

    pub(super) fn of_prefix(row_prefix: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(row_prefix))
    }
}

#[derive(Debug)]
pub(super) struct Bloom(pub(super) Bytes);

impl Bloom {
    pub(super) fn build(hashes: &[RowHash]) -> Self {
        let mut bits = vec![0; (hashes.len() * BITS_PER_ROW).div_ceil(8).max(8)];
        for hash in hashes {
            for (byte, mask) in probes(*hash, bits.len()) {
                bits[byte] |= mask;
            }
        }
        Self(bits.into())
    }

    pub(super) fn may_contain(&self, hash: RowHash) -> bool {
        self.0.is_empty() || probes(hash, self.0.len()).all(|(byte, mask)| self.0[byte] & mask != 0)
    }
}

fn probes(RowHash(hash): RowHash, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    (0..PROBES).map(move |probe| {
        let bit = hash.wrapping_add(probe.wrapping_mul(hash.rotate_left(32))) % (bytes as u64 * 8);
        ((bit / 8) as usize, 1 << (bit % 8))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admits_every_row_and_few_others() {
        let hash = |n: u32| RowHash::of(&n.to_be_bytes());
        let bloom = Bloom::build(&(0..2000).map(hash).collect::<Vec<_>>());
        assert!((0..2000).all(|n| bloom.may_contain(hash(n))));
        let admitted = (2000..12_000).filter(|n| bloom.may_contain(hash(*n))).count();
        assert!(admitted < 200, "{admitted} of 10,000 absent rows were admitted");
    }
}
