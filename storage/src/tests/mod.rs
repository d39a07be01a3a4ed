mod directory;
mod filesystems;
mod formats;
mod seeks;
mod store;

use futures_util::FutureExt;
use proptest::test_runner::{Config, RngSeed};

/// The built-in filesystems never wait, so one poll runs any of this crate's futures to its end.
fn run<T>(future: impl Future<Output = T>) -> T {
    future.now_or_never().expect("nothing to wait for")
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
