//! The files in `tests/fixtures/hfiles` hold the same 60 cells. HBase's own writer made them, without
//! checksums, through `HFiles.java` in the interoperability tests. Those tests compare each cell with HBase's.
//!
//! `FUZZ_SEEDS=1000000 cargo test --release -p minicluster --lib fuzz` runs the fuzzer for longer.

use std::io::Cursor;
use std::path::Path;

use fastrand::Rng;

use super::*;
use crate::front_end::fuzz::{damage, seeds};

fn samples() -> Vec<Vec<u8>> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/hfiles");
    let mut paths: Vec<_> = directory.read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| std::fs::read(path).unwrap()).collect()
}

fn read(file: &[u8]) -> io::Result<Vec<FileCell>> {
    let mut file = HFile::open(Cursor::new(file))?;
    std::iter::from_fn(|| file.next().transpose()).collect()
}

#[test]
fn every_encoding_and_compression_gives_the_same_cells() {
    let cells: Vec<_> = samples().iter().map(|file| read(file).unwrap()).collect();
    assert_eq!((cells.len(), cells[0].len()), (8, 60));
    assert!(cells.iter().all(|other| *other == cells[0]));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let file = samples().remove(0);
    assert!((0..file.len()).all(|len| read(&file[..len]).is_err()));
}

#[test]
fn another_compression_and_encryption_are_refused_by_name() {
    let mut file = samples().remove(0);
    let end = file.len() - TRAILER_BYTES as usize;
    let sound = read_trailer(&mut Cursor::new(&file), end as u64).unwrap();
    for (trailer, name) in [
        (FileTrailer { compression: Some(6), ..sound.clone() }, "ZSTD"),
        (FileTrailer { encryption_key: Some("key".into()), ..sound }, "encrypted"),
    ] {
        trailer.encode_length_delimited(&mut &mut file[end + TRAILER_MAGIC.len()..]).unwrap();
        assert!(read(&file).unwrap_err().to_string().contains(name));
    }
}

#[test]
fn fuzzed_files_never_panic() {
    let (samples, mut accepted, mut refused) = (samples(), 0, 0);
    for seed in seeds(10_000) {
        let rng = &mut Rng::with_seed(seed);
        let mut file = samples[rng.usize(..samples.len())].clone();
        // Damage keeps the length, and spares most of the trailer's padding, or it would not get far.
        let start = rng.usize(..file.len() - TRAILER_BYTES as usize + 100);
        let mut part = file[start..start + 8].to_vec();
        damage(&mut part, rng);
        part.resize(8, 0);
        file[start..start + 8].copy_from_slice(&part);
        *(if read(&file).is_ok() { &mut accepted } else { &mut refused }) += 1;
    }
    assert!(accepted > refused / 20 && refused > accepted / 20, "{accepted} to {refused}");
}
