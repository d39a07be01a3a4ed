//! Feeds damaged conversations to the decoder and the state machine behind it.
//!
//! `FUZZ_SEEDS=1000000 cargo test --release -p zk-emulator fuzz` runs it for longer.

use std::sync::Arc;

use bytes::BytesMut;
use fastrand::Rng;

use super::conversation::{Conversation, Times};
use super::jute::{Reader, Writer};
use super::opcode::*;
use super::service::Service;
use crate::{Config, Emulator, Znode};

const PATHS: [&str; 9] = ["/", "/a", "/a/b", "/a/", "/c", "", "//", "a", "/zookeeper/config"];
const EDGES: [i32; 8] = [0, 1, -1, -2, 7, 0xf_ffff, i32::MAX, i32::MIN];

/// Each opcode's fields: a path, data, a list of grants or of paths, an int, a long, a flag, a scheme.
#[rustfmt::skip]
const SHAPES: [(i32, &str); 27] = [
    (CREATE, "pdai"), (CREATE2, "pdai"), (CREATE_CONTAINER, "pdai"), (CREATE_TTL, "pdail"),
    (DELETE, "pi"), (SET_DATA, "pdi"), (CHECK, "pi"), (GET_DATA, "pf"), (GET_CHILDREN, "pf"),
    (GET_CHILDREN2, "pf"), (EXISTS, "pf"), (GET_ACL, "p"), (SET_ACL, "pai"), (SYNC, "p"), (PING, ""),
    (MULTI, "*"), (MULTI_READ, "*"), (CHECK_WATCHES, "pi"), (REMOVE_WATCHES, "pi"), (AUTH, "isd"),
    (SET_WATCHES, "lLLL"), (SET_WATCHES2, "lLLLLL"), (GET_EPHEMERALS, "p"), (ADD_WATCH, "pi"),
    (GET_ALL_CHILDREN_NUMBER, "p"), (WHO_AM_I, ""), (CLOSE, ""),
];

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn fields(writer: &mut Writer<'_>, rng: &mut Rng, (code, shape): (i32, &str)) {
    let grants = [("world", "anyone"), ("auth", ""), ("ip", "127.0.0.0/8"), ("digest", "a:b")];
    for field in shape.chars() {
        match field {
            'p' => writer.string(pick(rng, &PATHS)),
            'd' => writer.buffer(pick(rng, &[None, Some(&b""[..]), Some(b"user:secret")])),
            'i' => writer.int(rng.i32(-1..7)),
            'l' => writer.long(pick(rng, &[-1, 1, 5, i64::MAX])),
            'f' => writer.bool(rng.bool()),
            's' => writer.string("digest"),
            'L' => writer.int(1).string(pick(rng, &PATHS)),
            'a' => {
                let (scheme, id) = pick(rng, &grants);
                writer.int(1).int(31).string(scheme).string(id)
            }
            _ => {
                for _ in 0..rng.u8(..4) {
                    let part = pick(rng, if code == MULTI { &SHAPES[..7] } else { &SHAPES[7..9] });
                    fields(writer.int(part.0).bool(false).int(-1), rng, part);
                }
                writer.int(-1).bool(true).int(-1)
            }
        };
    }
}

/// A handshake and requests, with a few bytes changed, added or cut off.
fn damaged_stream(rng: &mut Rng) -> Vec<u8> {
    let mut stream = Vec::new();
    Writer::frame(&mut stream, |writer| _ = writer.int(0).long(0).int(1).long(0).buffer(None));
    for xid in 0..30 {
        let shape = pick(rng, &SHAPES);
        Writer::frame(&mut stream, |writer| fields(writer.int(xid).int(shape.0), rng, shape));
    }
    for _ in 0..rng.u8(..4) {
        let at = rng.usize(..stream.len() - 4);
        match rng.u8(..4) {
            0 => stream[at] = rng.u8(..),
            1 => stream[at..at + 4].copy_from_slice(&pick(rng, &EDGES).to_be_bytes()),
            2 => stream.insert(at, rng.u8(..)),
            _ => stream.truncate(at + 5),
        }
    }
    stream
}

/// Returns how many frames the server sent.
fn converse(service: &Arc<Service>, rng: &mut Rng) -> usize {
    let mut conversation = Conversation::new(service.clone(), service.address);
    let mut input = BytesMut::new();
    for chunk in damaged_stream(rng).chunks(rng.usize(1..200)) {
        input.extend(chunk);
        let advance = |state: &mut _, now| {
            conversation.advance(state, &mut input, Times { arrived: now, now })
        };
        service.emulator.with_state(advance);
    }
    let output = std::mem::take(&mut conversation.peer.outbox().unsent);
    let (mut reader, mut frames) = (Reader(&output), 0);
    while conversation.session.is_some() && !reader.0.is_empty() {
        reader.buffer().expect("the server sends whole frames");
        frames += 1;
    }
    frames
}

fn check_tree(nodes: &[Znode], emulator: &Emulator) {
    let owned: Vec<_> =
        emulator.sessions().into_iter().flat_map(|session| session.ephemerals).collect();
    for Znode { path, stat, .. } in nodes {
        let is_child =
            |node: &&Znode| crate::protocol::path::ancestors(&node.path).next() == Some(path);
        assert_eq!(nodes.iter().filter(is_child).count(), stat.num_children, "{path}");
        assert_eq!(owned.contains(path), stat.ephemeral_owner.is_some(), "{path}");
    }
    assert_eq!(nodes.iter().map(|node| node.stat.num_children).sum::<usize>(), nodes.len() - 1);
}

#[tokio::test]
async fn no_input_panics_or_damages_the_tree() {
    let seeds = std::env::var("FUZZ_SEEDS").map_or(500, |seeds| seeds.parse().unwrap());
    let (mut frames, mut nodes) = (0, 0);
    for seed in 0..seeds {
        let (emulator, mut rng) = (Emulator::start(Config::default()), Rng::with_seed(seed));
        let service = Arc::new(Service::new(emulator.clone(), ([127, 0, 0, 1], 0).into()));
        for _ in 0..8 {
            frames += converse(&service, &mut rng) as u64;
            check_tree(&emulator.dump(), &emulator);
            emulator.sweep();
        }
        nodes += emulator.dump().len() as u64 - 4;
        emulator.shutdown();
        tokio::task::yield_now().await;
    }
    assert!(
        frames > 40 * seeds && nodes > seeds / 4,
        "too shallow: {frames} frames, {nodes} nodes"
    );
}
