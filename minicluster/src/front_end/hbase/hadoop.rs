//! Hadoop's framing of Snappy and LZ4, which cell blocks and HFiles use.
//!
//! ```text
//! stream  block…
//! block   plain length:u32  (length:u32  compressed chunk)…
//! ```

use bytes::{Buf, BufMut, Bytes};
use minicluster_hbase_client::wire::take_sized;

/// Well within the buffer that Hadoop decompresses a chunk into.
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Codec {
    Snappy,
    Lz4,
}

pub(super) fn compress_snappy(plain: &[u8]) -> Vec<u8> {
    let (mut encoder, mut out) = (snap::raw::Encoder::new(), Vec::new());
    for chunk in plain.chunks(CHUNK_BYTES) {
        let compressed = encoder.compress_vec(chunk).expect("a chunk is far below Snappy's 4 GiB");
        out.put_u32(chunk.len() as u32);
        out.put_u32(compressed.len() as u32);
        out.put_slice(&compressed);
    }
    out
}

impl Codec {
    /// Returns nothing if `stream` is malformed, or holds more than `limit` bytes.
    pub(super) fn decompress(self, mut stream: Bytes, limit: usize) -> Option<Bytes> {
        let mut plain = Vec::new();
        while !stream.is_empty() {
            let end = plain.len().checked_add(stream.try_get_u32().ok()? as usize)?;
            while plain.len() < end {
                self.decompress_chunk(&take_sized(&mut stream)?, end.min(limit), &mut plain)?;
            }
        }
        Some(plain.into())
    }

    /// Takes no more memory than the chunk could fill, whatever its block claims.
    fn decompress_chunk(self, chunk: &[u8], end: usize, plain: &mut Vec<u8>) -> Option<()> {
        let best_ratio = match self {
            Self::Snappy => 22,
            Self::Lz4 => 255,
        };
        let start = plain.len();
        plain.resize(end.min(start + chunk.len().saturating_mul(best_ratio)), 0);
        let len = match self {
            Self::Snappy => {
                snap::raw::Decoder::new().decompress(chunk, &mut plain[start..]).ok()?
            }
            Self::Lz4 => lz4_flex::block::decompress_into(chunk, &mut plain[start..]).ok()?,
        };
        plain.truncate(start + len);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snappy_takes_many_chunks_and_no_claim_on_trust() {
        let plain: Vec<u8> = (0..300_000_u32).map(|n| (n / 1000) as u8).collect();
        let decompress = |stream: Vec<u8>, limit| Codec::Snappy.decompress(stream.into(), limit);
        assert_eq!(decompress(compress_snappy(&plain), plain.len()).unwrap(), plain);
        assert_eq!(decompress(compress_snappy(&plain), plain.len() - 1), None);
        // A block of 4 GiB, whose chunk of five bytes claims 200 MiB.
        let boast = [&[0xff; 4][..], &5_u32.to_be_bytes(), &[0x80, 0x80, 0x80, 0x64, 0]].concat();
        assert_eq!(decompress(boast, usize::MAX), None);
    }
}
