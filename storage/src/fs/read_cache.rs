//! The last few megabytes that were read from here and there in real files, to spare the system call.
//!
//! It lies below leases and injected faults, and the bytes of a file change only when it is cut. So it makes
//! no difference to what a read returns. A read that starts where the last one ended is part of a scan or a
//! compaction, and is not kept.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::leased::FileId;

const CAPACITY: usize = 8 << 20;
/// Room for a block with a fairly large value.
const MAX_READ: usize = 64 << 10;

/// A file, an offset and a length.
type Place = (FileId, u64, usize);

/// Two generations: what is not read again before the younger is full is dropped with the older.
#[derive(Default)]
pub(super) struct ReadCache {
    young: BTreeMap<Place, Bytes>,
    young_bytes: usize,
    old: BTreeMap<Place, Bytes>,
    /// Where each file was last read up to.
    positions: BTreeMap<FileId, u64>,
}

impl ReadCache {
    pub(super) fn get(&mut self, place: Place) -> Option<Bytes> {
        if let Some(bytes) = self.young.get(&place) {
            return Some(bytes.clone());
        }
        self.old.remove(&place).inspect(|bytes| self.keep(place, bytes))
    }

    /// Is shown what a read has returned that the cache could not serve.
    pub(super) fn offer(&mut self, place @ (file, offset, len): Place, bytes: &Bytes) {
        let position = self.positions.insert(file, offset + bytes.len() as u64);
        if position != Some(offset) && bytes.len() == len && len <= MAX_READ {
            self.keep(place, bytes);
        }
    }

    fn keep(&mut self, place: Place, bytes: &Bytes) {
        let size = bytes.len() + size_of::<(Place, Bytes)>();
        if self.young_bytes + size > CAPACITY / 2 {
            (self.old, self.young_bytes) = (std::mem::take(&mut self.young), 0);
        }
        self.young_bytes += size;
        self.young.insert(place, bytes.clone());
    }

    /// For a file that is cut or removed.
    pub(super) fn forget(&mut self, file: FileId) {
        if self.positions.remove(&file).is_some() {
            self.young.retain(|place, _| place.0 != file);
            self.old.retain(|place, _| place.0 != file);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads the blocks with these numbers, and returns those that had to come from the file.
    fn misses(cache: &mut ReadCache, blocks: impl IntoIterator<Item = u64>) -> Vec<u64> {
        let mut missed = Vec::new();
        for block in blocks {
            let place = (1, block * MAX_READ as u64, MAX_READ);
            let Some(bytes) = cache.get(place) else {
                cache.offer(place, &vec![block as u8; MAX_READ].into());
                missed.push(block);
                continue;
            };
            assert_eq!(bytes[0], block as u8);
        }
        missed
    }

    #[test]
    fn it_keeps_what_was_sought_until_the_file_changes() {
        let mut cache = ReadCache::default();
        assert_eq!(misses(&mut cache, [5, 6, 7, 2, 5, 2, 7]), [5, 6, 7, 2, 7]);
        cache.forget(1);
        assert_eq!(misses(&mut cache, [5]), [5]);
    }

    #[test]
    fn what_is_read_often_outlasts_the_rest() {
        let (mut cache, fitting) = (ReadCache::default(), CAPACITY / MAX_READ);
        let missed = misses(&mut cache, (1..2 * fitting as u64).flat_map(|block| [0, 2 * block]));
        assert_eq!(missed.iter().filter(|block| **block == 0).count(), 1);
        assert!(cache.young.len() + cache.old.len() <= fitting);
        assert_eq!(misses(&mut cache, [2]), [2]);
    }
}
