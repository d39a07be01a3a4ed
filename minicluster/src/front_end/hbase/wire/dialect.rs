//! Turning frames into calls and answers into frames, as a client has asked for in its connection's header.

use std::io;

use bytes::{BufMut, Bytes};
use minicluster_hbase_client::wire::cells::CODEC;
use minicluster_hbase_client::wire::frames::{
    Frame, Header, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, malformed,
};
use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use super::{Call, MAX_PARTS, Reply, cells};
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::hadoop::{Codec, compress_snappy};
use crate::front_end::hbase::pb::{self, ConnectionHeader, RequestHeader, ResponseHeader};
use crate::rpc::Caller;

const CODECS: [&str; 2] = [CODEC, "org.apache.hadoop.hbase.codec.KeyValueCodecWithTags"];
const SNAPPY: [&str; 2] = [
    "org.apache.hadoop.io.compress.SnappyCodec",
    "org.apache.hadoop.hbase.io.compress.xerial.SnappyCodec",
];

/// That of a column in a batch.
const MAX_DEPTH: u32 = 5;

/// What a client has asked for in its connection's header.
pub(super) struct Dialect(ConnectionHeader);

pub(super) type Request = Frame<RequestHeader>;

impl Dialect {
    pub(super) fn decode(frame: Bytes) -> io::Result<Self> {
        ConnectionHeader::decode(frame).map(Self).map_err(malformed)
    }

    pub(super) fn service(&self) -> &str {
        &self.0.service
    }

    fn version(&self) -> Option<(u32, u32)> {
        let version = self.0.version.as_ref()?;
        let mut numbers = version.text.split(['.', '-']).map(|number| number.parse().ok());
        version.major.zip(version.minor).or_else(|| numbers.next()?.zip(numbers.next()?))
    }

    /// The reply to a call of `len` bytes, which is over the limit. Of that call, this needs only the `start`.
    pub(super) fn too_big(&self, start: &[u8], len: usize) -> io::Result<Vec<u8>> {
        let header = RequestHeader::decode_length_delimited(start).map_err(malformed)?;
        let class =
            if self.version() >= Some((1, 3)) { Class::RequestTooBig } else { Class::DoNotRetry };
        let cause =
            format_args!("the request is {len} bytes long; the limit is {MAX_REQUEST_BYTES}");
        Ok(refusal(header.call_id, &class.because(cause)))
    }

    /// A dialect that we do not speak fails each call, which is where a client reports it.
    pub(super) fn open(&self, request: Request, caller: Caller) -> Answer<Call> {
        let ConnectionHeader { codec, compressor, cipher, .. } = &self.0;
        let options = [
            ("codec", codec, &CODECS[..]),
            ("compressor", compressor, &SNAPPY),
            ("cipher", cipher, &[]),
        ];
        for (option, chosen, known) in options {
            if let Some(chosen) = chosen.as_deref().filter(|chosen| !known.contains(chosen)) {
                return Err(Exception::unsupported(format_args!("the RPC {option} {chosen}")));
            }
        }
        if request.message.len() > 2 * MAX_PARTS
            && count_parts(&request.message, MAX_DEPTH) > MAX_PARTS
        {
            return Err(Exception::invalid(format_args!("the request has over {MAX_PARTS} parts")));
        }
        let block = match compressor {
            Some(_) => Codec::Snappy.decompress(request.cells, MAX_REQUEST_BYTES),
            None => Some(request.cells),
        };
        let block = block.ok_or_else(|| {
            let limit = MAX_REQUEST_BYTES >> 20;
            Exception::invalid(format_args!(
                "the cell block is not Snappy, or holds over {limit} MiB"
            ))
        })?;
        Ok(Call {
            method: request.header.method,
            caller,
            version: self.version(),
            message: request.message,
            cells_in: cells::decode(block)?.into_iter(),
            cells_out: codec.as_ref().map(|_| Vec::new()),
            sent: 0,
        })
    }

    /// The reply's frame: its cell block is a second part, to spare it a copy.
    pub(super) fn close(&self, call_id: u32, answer: Answer<(Call, Reply)>) -> [Vec<u8>; 2] {
        let (call, Reply(message)) = match answer {
            Ok(answer) => answer,
            Err(exception) => return [refusal(call_id, &exception), Vec::new()],
        };
        let mut block = call.cells_out.unwrap_or_default();
        if self.0.compressor.is_some() {
            block = compress_snappy(&block);
        }
        if message.len() + block.len() > MAX_REPLY_BYTES {
            let cause = "the reply is over 1 GiB; read the row with a scan, in parts";
            return [refusal(call_id, &Exception::invalid(cause)), Vec::new()];
        }
        let cells = pb::CellBlock::announcing(&block);
        [ResponseHeader { call_id, exception: None, cells }.frame(&message), block]
    }
}

/// How many messages and strings a protobuf holds, at most. Two bytes of it can decode to hundreds, so its
/// length does not bound its memory well enough.
fn count_parts(mut message: &[u8], depth: u32) -> usize {
    let mut parts = 0;
    while depth > 0
        && parts <= MAX_PARTS
        && let Ok((tag, kind)) = decode_key(&mut message)
    {
        let mut field = message;
        if skip_field(kind, tag, &mut message, DecodeContext::default()).is_err() {
            break;
        } else if kind == WireType::LengthDelimited
            && let Ok(len) = decode_varint(&mut field)
        {
            parts += 1 + count_parts(&field[..len as usize], depth - 1);
        }
    }
    parts
}

pub(super) fn refusal(call_id: u32, exception: &Exception) -> Vec<u8> {
    ResponseHeader { call_id, exception: Some(exception.for_header()), cells: None }.frame(&[])
}

/// The frame of a reply that has no cells.
pub(super) fn reply(call_id: u32, Reply(message): Reply) -> Vec<u8> {
    ResponseHeader { call_id, exception: None, cells: None }.frame(&message)
}

/// A client that has begun to authenticate expects a status, a class and a message instead of a frame.
pub(super) fn sasl_refusal(exception: &Exception) -> Vec<u8> {
    const ERROR: u32 = 1;
    let (pb::response_header::Exception { class, text, .. }, mut out) =
        (exception.for_header(), Vec::new());
    out.put_u32(ERROR);
    for part in [class, text] {
        out.put_u32(part.len() as u32);
        out.put_slice(part.as_bytes());
    }
    out
}
