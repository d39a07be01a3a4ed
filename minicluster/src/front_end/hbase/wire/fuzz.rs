//! Feeds damaged frames to the decoders.
//!
//! `FUZZ_SEEDS=1000000 cargo test --release -p minicluster --lib fuzz` runs it for longer.

use fastrand::Rng;
use prost::Message;
use tokio::time::Instant;

use super::dialect::{Dialect, Request};
use super::{MAX_PARTS, cells, pb};
use crate::front_end::fuzz::{damage, seeds};
use crate::front_end::hbase::hadoop::compress_snappy;
use crate::front_end::hbase::tests::CODEC;
use crate::rpc::Caller;
use crate::schema::Cell;

fn random_cells(rng: &mut Rng) -> Vec<Cell> {
    let cell = |rng: &mut Rng| {
        let mut bytes = |most| std::iter::repeat_n(rng.u8(..), rng.usize(1..most)).collect();
        let (row, family, qualifier, value) = (bytes(9), bytes(4), bytes(9), bytes(300));
        Cell { row, family, qualifier, value, timestamp: rng.u64(..), ..Cell::default() }
    };
    (0..rng.usize(..5)).map(|_| cell(rng)).collect()
}

fn frame(block: Vec<u8>) -> Vec<u8> {
    let header = pb::RequestHeader {
        has_message: true,
        cells: Some(pb::CellBlock { length: block.len() as u32 }),
        ..Default::default()
    };
    let message = pb::MutateRequest::default().encode_length_delimited_to_vec();
    [header.encode_length_delimited_to_vec(), message, block].concat()
}

/// The cells that a frame comes to.
fn decode(frame: Vec<u8>, is_compressed: bool) -> Option<Vec<pb::Cell>> {
    let compressor = is_compressed.then(|| "org.apache.hadoop.io.compress.SnappyCodec".into());
    let header =
        pb::ConnectionHeader { codec: Some(CODEC.into()), compressor, ..Default::default() };
    let dialect = Dialect::decode(header.encode_to_vec().into()).unwrap();
    let caller = Caller::new(Instant::now(), None);
    let call = dialect.open(Request::decode(frame.into()).ok()?, caller).ok()?;
    Some(call.cells_in.collect())
}

#[test]
fn fuzzed_frames_never_panic_and_sound_ones_give_their_cells() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in seeds(20_000) {
        let rng = &mut Rng::with_seed(seed);
        let (cells, is_compressed, mut block) = (random_cells(rng), rng.bool(), Vec::new());
        cells.iter().for_each(|cell| cells::encode(cell.lend(), &mut block));
        let block = if is_compressed { compress_snappy(&block) } else { block };
        let mut frame = frame(block);

        let expected = cells.into_iter().map(cells::inline).collect();
        assert_eq!(decode(frame.clone(), is_compressed), Some(expected), "seed {seed}");
        damage(&mut frame, rng);
        *(if decode(frame, is_compressed).is_some() { &mut accepted } else { &mut refused }) += 1;
    }
    assert!(accepted > refused / 20 && refused > accepted / 20, "{accepted} to {refused}");
}

#[test]
fn a_small_compressed_block_cannot_expand_past_the_limit_on_parts() {
    let mut cell = Vec::new();
    cells::encode(Cell { row: "r".into(), ..Cell::default() }.lend(), &mut cell);
    let cell_count = |count| {
        let block = compress_snappy(&cell.repeat(count));
        decode(frame(block), true).map(|cells| cells.len())
    };
    assert_eq!((cell_count(1000), cell_count(MAX_PARTS + 1)), (Some(1000), None));
}
