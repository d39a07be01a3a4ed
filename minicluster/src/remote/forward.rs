//! Carries a call from another process to the node that its envelope names.
//!
//! It takes the same channel as a call from inside, so traps and link faults act on it. If no reply comes,
//! `UNAVAILABLE` says that the request went nowhere, and `ABORTED` that it can have no further effect.

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::codegen::http::{Request, Response};

use crate::rpc::{Channel, MAX_REQUEST_BYTES, Peeked, Rpc, Unreachable, peek};
use crate::schema::Instance;

/// gRPC's flag for compression, and the message's length.
const FRAME_HEADER_BYTES: usize = 5;

impl Rpc {
    pub(super) async fn forward(&self, request: Request<Body>) -> Result<Response<Body>, Status> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, MAX_REQUEST_BYTES).collect().await;
        let body: Bytes = body.map_err(|error| Status::out_of_range(error.to_string()))?.to_bytes();

        let method = head.uri.path().rsplit('/').next().unwrap_or_default();
        let peeked = peek(method, body.slice(FRAME_HEADER_BYTES.min(body.len())..));
        let peeked = peeked.ok_or_else(|| Status::unimplemented("there is no such method"))?;
        let Peeked { call, subject, envelope } =
            peeked.map_err(|error| Status::invalid_argument(error.to_string()))?;
        let node = envelope
            .target
            .parse()
            .map_err(|error| Status::invalid_argument(format!("{error}")))?;
        let target = Instance { node, incarnation: envelope.incarnation };

        let mut channel = Channel::new(self.network(), self.node(), target, call, subject);
        let reply = channel.call(Request::from_parts(head, Body::new(Full::new(body))));
        let deadline = self.node().world().clock.to_instant(envelope.deadline);
        match tokio::time::timeout_at(deadline, reply).await {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(Unreachable::Refused)) => Err(Status::unavailable(self.diagnose(target))),
            Ok(Err(Unreachable::Reset)) | Err(_) => Err(Status::aborted(self.diagnose(target))),
        }
    }
}
