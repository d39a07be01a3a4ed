//! `FUZZ_SEEDS=1000000 cargo test --release -p minicluster --lib fuzz` runs the fuzz tests for longer. Other people's
//! encoders and decoders are in `tests/interop/hbase/thrift/`.

use std::io;

use fastrand::Rng;
use futures_util::FutureExt;
use strum::VariantArray;

use super::Protocol::{Binary, Compact};
use super::value::{Type, Value};
use super::*;
use crate::front_end::fuzz::{damage, seeds};

const FRAMED: Transport = Transport::Framed { max_bytes: 1 << 20 };

fn decode(
    protocol: Protocol,
    transport: Transport,
    mut bytes: &[u8],
) -> io::Result<Option<Message>> {
    Codec { protocol, transport }.decode(&mut bytes).now_or_never().unwrap()
}

fn call(body: Struct) -> Message {
    Message { method: "get".into(), kind: Kind::Call, sequence: 7, body }
}

fn random_type(rng: &mut Rng, depth: usize) -> Type {
    // The types that hold others come last.
    Type::VARIANTS
        [rng.usize(..if depth < 3 { Type::VARIANTS.len() } else { Type::Struct as usize })]
}

fn random_struct(rng: &mut Rng, depth: usize) -> Struct {
    let field = |rng: &mut Rng| {
        let (number, kind) =
            (if rng.bool() { rng.i16(0..20) } else { rng.i16(..) }, random_type(rng, depth));
        (number, random_value(rng, kind, depth + 1))
    };
    Struct((0..rng.usize(..5)).map(|_| field(rng)).collect())
}

fn random_value(rng: &mut Rng, kind: Type, depth: usize) -> Value {
    let [first, second] = [(); 2].map(|()| random_type(rng, depth));
    let (len, number) = ([0, 1, 2, 14, 15, 16][rng.usize(..6)], rng.i64(..) >> rng.u32(..64));
    let mut some = |kind| (0..len).map(|_| random_value(rng, kind, depth + 2)).collect::<Vec<_>>();
    match kind {
        Type::Bool => Value::Bool(number < 0),
        Type::I8 => Value::I8(number as i8),
        Type::I16 => Value::I16(number as i16),
        Type::I32 => Value::I32(number as i32),
        Type::I64 => Value::I64(number),
        Type::Double => Value::Double(number as u64),
        Type::Binary => Value::Binary(vec![number as u8; len * len].into()),
        Type::Struct => Value::Struct(random_struct(rng, depth)),
        Type::List => Value::List(first, some(first)),
        Type::Set => Value::Set(first, some(first)),
        Type::Map if len == 0 => Value::Map([Type::Binary; 2], Vec::new()),
        Type::Map => {
            Value::Map([first, second], some(first).into_iter().zip(some(second)).collect())
        }
    }
}

#[test]
fn fuzzed_messages_come_back_and_damaged_ones_are_refused_or_make_sense() {
    let mut refused = 0;
    for seed in seeds(3000) {
        let mut rng = Rng::with_seed(seed);
        let protocol = if rng.bool() { Binary } else { Compact };
        let transport = if rng.bool() { FRAMED } else { Transport::Buffered };
        let encode = |message: &Message| Codec { protocol, transport }.encode(message).unwrap();
        let message = Message { sequence: rng.i32(..), ..call(random_struct(&mut rng, 0)) };
        let mut bytes = encode(&message);
        assert_eq!(decode(protocol, transport, &bytes).unwrap(), Some(message), "seed {seed}");

        damage(&mut bytes, &mut rng);
        match decode(protocol, transport, &bytes) {
            Ok(Some(other)) => {
                assert_eq!(
                    decode(protocol, transport, &encode(&other)).unwrap(),
                    Some(other),
                    "seed {seed}"
                );
            }
            Ok(None) => assert!(bytes.is_empty(), "seed {seed}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000, "only {refused} were refused");
}

#[test]
fn the_first_version_of_the_binary_protocol_is_read() {
    let bytes = b"\0\0\0\x03get\x01\0\0\0\x07\x02\0\x01\x01\0";
    let expected = call(Struct::default().with(1, true));
    assert_eq!(decode(Binary, Transport::Buffered, bytes).unwrap(), Some(expected));
}

#[test]
fn a_length_beyond_a_limit_is_refused_before_what_it_announces() {
    let start = b"\x82\x21\x07\x03get";
    let cases: [(&[u8], _); 5] = [
        (b"\x18\x81\x80\x80\x32", "beyond its 104857600 bytes"),
        (b"\x19\xf3\x80\xad\xe2\x04", "more than 10000000 fields and elements"),
        (b"\x1b\xff\xff\xff\xff\x0f\x88", "more than 10000000 fields and elements"),
        (&[0x1c; MAX_DEPTH], "nested more than 64 deep"),
        (&[[0x16].as_slice(), &[0xff; 10]].concat(), "more than 64 bits"),
    ];
    for (rest, words) in cases {
        let error = decode(Compact, Transport::Buffered, &[start, rest].concat()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let deepest = [start.as_slice(), &[0x1c; MAX_DEPTH - 1], &[0; MAX_DEPTH]].concat();
    assert!(decode(Compact, Transport::Buffered, &deepest).is_ok());
    let error = decode(Binary, FRAMED, b"\0\x10\0\x01").unwrap_err();
    assert_eq!(error.to_string(), "a frame has 1048577 bytes; the limit is 1048576");
}

#[test]
fn a_client_with_other_settings_is_refused_without_a_wait_for_more_bytes() {
    let all =
        [Binary, Compact].map(|protocol| [Transport::Buffered, FRAMED].map(|it| (protocol, it)));
    for (one, &(protocol, transport)) in all.as_flattened().iter().enumerate() {
        let bytes = Codec { protocol, transport }.encode(&call(Struct::default())).unwrap();
        for (other, &(protocol, transport)) in all.as_flattened().iter().enumerate() {
            let failure = decode(protocol, transport, &bytes).err().map(|error| error.kind());
            assert_eq!(
                failure,
                (one != other).then_some(io::ErrorKind::InvalidData),
                "{one} to {other}"
            );
        }
    }
}
