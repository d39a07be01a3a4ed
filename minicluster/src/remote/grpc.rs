//! Unary gRPC calls whose messages stay encoded, so that one piece of code carries every method.

use bytes::{Buf, BufMut, Bytes};
use hyper::body::Incoming;
use prost::Message;
use tonic::body::Body;
use tonic::client::GrpcService;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::http;
use tonic::server::UnaryService;
use tonic::{Request, Response, Status, client, server};

use crate::rpc::MAX_REQUEST_BYTES;

const PACKAGE: &str = "minicluster.v1";
/// The service that the gateway has itself. It forwards calls to the others.
pub(super) const GATEWAY: &str = "Gateway";

pub(super) async fn call(
    connection: impl GrpcService<Body, ResponseBody = Body>,
    (service, method): (&str, &str),
    request: Bytes,
) -> Result<Bytes, Status> {
    let path = format!("/{PACKAGE}.{service}/{method}").parse().expect("the names are identifiers");
    let mut client = client::Grpc::new(connection).max_decoding_message_size(usize::MAX);
    Ok(client.unary(Request::new(request), path, Verbatim).await?.into_inner())
}

/// `answer` gets the names of the service and the method, and the message.
pub(super) async fn serve<F: Future<Output = Result<Bytes, Status>>>(
    request: http::Request<Incoming>,
    answer: impl Fn(String, String, Bytes) -> F,
) -> http::Response<Body> {
    let path = request.uri().path().strip_prefix(&format!("/{PACKAGE}."));
    let Some((service, method)) = path.and_then(|path| path.split_once('/')) else {
        return Status::unimplemented("there is no such method").into_http();
    };
    let (service, method) = (service.to_owned(), method.to_owned());
    let handler = Handler(|request: Request<Bytes>| {
        let reply = answer(service.clone(), method.clone(), request.into_inner());
        async { reply.await.map(Response::new) }
    });
    server::Grpc::new(Verbatim)
        .max_decoding_message_size(MAX_REQUEST_BYTES)
        .unary(handler, request)
        .await
}

pub(super) fn decode<M: Message + Default>(message: Bytes) -> Result<M, Status> {
    M::decode(message).map_err(|error| Status::internal(error.to_string()))
}

/// A message with the fields of `head`, and then those of the encoded `body`.
pub(super) fn join(head: &impl Message, body: &[u8]) -> Bytes {
    [&head.encode_to_vec(), body].concat().into()
}

struct Handler<H>(H);

impl<H, F> UnaryService<Bytes> for Handler<H>
where
    H: Fn(Request<Bytes>) -> F,
    F: Future<Output = Result<Response<Bytes>, Status>>,
{
    type Response = Bytes;
    type Future = F;

    fn call(&mut self, request: Request<Bytes>) -> F {
        self.0(request)
    }
}

struct Verbatim;

impl Codec for Verbatim {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.put(message);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining())))
    }
}
