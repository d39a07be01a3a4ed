//! Carries a call from another process to the node that its envelope names.
//!
//! It takes the same way as a call from inside, so traps and link faults act on it. If no reply comes,
//! `UNAVAILABLE` says that the request went nowhere, and `ABORTED` that it can have no further effect.

use bytes::Bytes;
use tonic::Status;

use super::grpc;
use crate::rpc::proto::EmptyReply;
use crate::rpc::{Packet, Peeked, Rpc, Unanswered, peek};
use crate::schema::Instance;

impl Rpc {
    pub(super) async fn forward(&self, method: (&str, &str), body: Bytes) -> Result<Bytes, Status> {
        let peeked = peek(method, body.clone());
        let peeked = peeked.ok_or_else(|| Status::unimplemented("there is no such method"))?;
        let Peeked { call, subject, envelope } =
            peeked.map_err(|error| Status::invalid_argument(error.to_string()))?;
        let node = envelope
            .target
            .parse()
            .map_err(|error| Status::invalid_argument(format!("{error}")))?;
        let target = Instance { node, incarnation: envelope.incarnation };

        let deadline = self.node().world().clock.to_instant(envelope.deadline);
        let answer =
            self.network().call(self.node(), node, (call, subject), Packet { envelope, body });
        match tokio::time::timeout_at(deadline, answer).await {
            Ok(Ok(Packet { envelope, body })) => {
                Ok(grpc::join(&EmptyReply { envelope: Some(envelope) }, &body))
            }
            Ok(Err(Unanswered::Refused(_))) => Err(Status::unavailable(self.diagnose(target))),
            Ok(Err(Unanswered::Reset(_))) | Err(_) => Err(Status::aborted(self.diagnose(target))),
            Ok(Err(Unanswered::Unimplemented)) => Err(Status::unimplemented("")),
            Ok(Err(Unanswered::Malformed(cause))) => Err(Status::invalid_argument(cause)),
        }
    }
}
