//! What has just been read of real files, or is about to be, to spare system calls.
//!
//! A read that starts where another ended is part of a scan or a compaction: it is not kept, and what follows
//! it is fetched along. Other reads are kept for a while.
//!
//! All this lies below leases and injected faults, and the bytes of a file change only when it is cut. So it
//! hides nothing but what another program does to the file.

use std::collections::{BTreeMap, VecDeque};
use std::io;

use bytes::Bytes;

use super::leased::FileId;

const CAPACITY: usize = 8 << 20;
/// The most that is kept of one read, and the least that is fetched for a stream.
const CHUNK: usize = 64 << 10;
/// Enough for a few compactions at once.
const STREAMS: usize = 32;

/// A file, an offset and a length.
type Place = (FileId, u64, usize);

/// Two generations: what is not read again before the younger is full is dropped with the older.
#[derive(Default)]
pub(super) struct ReadCache {
    young: BTreeMap<Place, Bytes>,
    young_bytes: usize,
    old: BTreeMap<Place, Bytes>,
    /// Most recently used first.
    streams: VecDeque<Stream>,
}

/// Where a read has ended, and what is known to follow.
struct Stream {
    position: (FileId, u64),
    ahead: Bytes,
}

impl ReadCache {
    /// `fetch` reads up to so many bytes from the place's offset.
    pub(super) fn read(
        &mut self,
        place @ (file, offset, len): Place,
        fetch: impl FnOnce(usize) -> io::Result<Bytes>,
    ) -> io::Result<Bytes> {
        if let Some(bytes) = self.kept(place) {
            return Ok(bytes);
        }
        let stream = self.streams.iter().position(|stream| stream.position == (file, offset));
        let mut ahead = match stream.and_then(|stream| self.streams.remove(stream)) {
            Some(Stream { ahead, .. }) if ahead.len() >= len => ahead,
            Some(_) => fetch(len.max(CHUNK))?,
            None => fetch(len).inspect(|bytes| self.keep(place, bytes))?,
        };
        // Unlike a split, a slice that is empty lets go of its buffer.
        let bytes = ahead.slice(..len.min(ahead.len()));
        ahead = ahead.slice(bytes.len()..);
        self.streams.truncate(STREAMS - 1);
        self.streams.push_front(Stream { position: (file, offset + bytes.len() as u64), ahead });
        Ok(bytes)
    }

    fn kept(&mut self, place: Place) -> Option<Bytes> {
        if let Some(bytes) = self.young.get(&place) {
            return Some(bytes.clone());
        }
        self.old.remove(&place).inspect(|bytes| self.keep(place, bytes))
    }

    fn keep(&mut self, place @ (.., len): Place, bytes: &Bytes) {
        if bytes.len() != len || len > CHUNK {
            return;
        }
        let size = len + size_of::<(Place, Bytes)>();
        if self.young_bytes + size > CAPACITY / 2 {
            (self.old, self.young_bytes) = (std::mem::take(&mut self.young), 0);
        }
        self.young_bytes += size;
        self.young.insert(place, bytes.clone());
    }

    /// For a file that is cut or removed.
    pub(super) fn forget(&mut self, file: FileId) {
        for kept in [&mut self.young, &mut self.old] {
            while let Some((&place, _)) = kept.range((file, 0, 0)..(file + 1, 0, 0)).next() {
                kept.remove(&place);
            }
        }
        self.streams.retain(|stream| stream.position.0 != file);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: usize = CHUNK / 4;

    /// Reads the blocks with these numbers, and returns those that had to be fetched.
    fn misses(cache: &mut ReadCache, blocks: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut missed = Vec::new();
        for block in blocks {
            let fetch = |len: usize| {
                missed.push(block);
                let blocks = (block..).take(len / BLOCK).map(|block| [block as u8; BLOCK]);
                Ok(blocks.collect::<Vec<_>>().concat().into())
            };
            let bytes = cache.read((1, (block * BLOCK) as u64, BLOCK), fetch).unwrap();
            assert!(bytes == [block as u8; BLOCK][..], "block {block}");
        }
        missed
    }

    #[test]
    fn it_keeps_what_was_sought_until_the_file_changes() {
        let mut cache = ReadCache::default();
        assert_eq!(misses(&mut cache, [5, 6, 2, 5, 2, 6]), [5, 6, 2, 6]);
        cache.forget(1);
        assert_eq!(misses(&mut cache, [7, 5]), [7, 5]);
    }

    #[test]
    fn readers_that_go_on_are_served_a_chunk_at_a_time() {
        let missed = misses(&mut ReadCache::default(), (0..7).flat_map(|n| [n, 100 + n]));
        assert_eq!(missed, [0, 100, 1, 101, 5, 105]);
    }

    #[test]
    fn what_is_read_often_outlasts_the_rest() {
        let (mut cache, fitting) = (ReadCache::default(), CAPACITY / BLOCK);
        let missed = misses(&mut cache, (1..2 * fitting).flat_map(|block| [0, 2 * block]));
        assert_eq!(missed.iter().filter(|block| **block == 0).count(), 1);
        assert!(cache.young.len() + cache.old.len() <= fitting);
        assert_eq!(misses(&mut cache, [2]), [2]);
    }
}
