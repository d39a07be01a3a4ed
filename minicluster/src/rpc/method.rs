//! Ties each request type to its generated client method.

use bytes::Bytes;
use prost::{DecodeError, Message};
use tonic::Status;

use super::network::Channel;
use super::proto::manager_client::ManagerClient;
use super::proto::scanner_client::ScannerClient;
use super::proto::tablet_server_client::TabletServerClient;
use super::proto::*;
use crate::node::{Call, Subject};
use crate::schema::TableId;

pub(crate) trait Method: Send + Sized {
    type Reply: Default + Send;
    const CALL: Call;
    /// Whether the caller has to wonder what an unanswered request did.
    const HAS_EFFECT: bool =
        matches!(Self::CALL, Call::Write | Call::ConditionalWrite | Call::Update | Call::Admin);

    fn envelope(&mut self) -> &mut Option<RequestEnvelope>;
    fn reply_envelope(reply: &mut Self::Reply) -> &mut Option<ReplyEnvelope>;
    /// The table that traps see the request as being about.
    fn table(&self) -> Option<TableId>;
    /// The rows that it gets or changes.
    fn rows(&self) -> Vec<Bytes> {
        Vec::new()
    }
    fn send(self, channel: Channel) -> impl Future<Output = Result<Self::Reply, Status>> + Send;
}

pub(crate) struct Peeked {
    pub(crate) call: Call,
    pub(crate) subject: Subject,
    pub(crate) envelope: RequestEnvelope,
}

macro_rules! methods {
    ($($call:ident: $client:ident::$method:ident($request:ty) -> $reply:ty, $table:expr $(, $rows:expr)?;)*) => {
        /// What the gateway needs to know of an encoded request to `method`, if there is such a method.
        pub(crate) fn peek(method: &str, message: Bytes) -> Option<Result<Peeked, DecodeError>> {
            match method {
                $(stringify!($call) => Some(<$request>::decode(message).map(|mut request| Peeked {
                    call: Call::$call,
                    subject: Subject { table: request.table(), rows: request.rows() },
                    envelope: request.envelope.take().unwrap_or_default(),
                })),)*
                _ => None,
            }
        }

        $(impl Method for $request {
            type Reply = $reply;
            const CALL: Call = Call::$call;

            fn envelope(&mut self) -> &mut Option<RequestEnvelope> {
                &mut self.envelope
            }

            fn reply_envelope(reply: &mut $reply) -> &mut Option<ReplyEnvelope> {
                &mut reply.envelope
            }

            fn table(&self) -> Option<TableId> {
                let table: fn(&Self) -> Option<u64> = $table;
                table(self).map(TableId)
            }

            $(fn rows(&self) -> Vec<Bytes> {
                let rows: fn(&Self) -> Vec<&Bytes> = $rows;
                rows(self).into_iter().cloned().collect()
            })?

            async fn send(self, channel: Channel) -> Result<$reply, Status> {
                let mut client = $client::new(channel).max_decoding_message_size(usize::MAX);
                client.$method(self).await.map(tonic::Response::into_inner)
            }
        })*
    };
}

methods! {
    Get: TabletServerClient::get(GetRequest) -> GetReply, |r| Some(r.table), |r| vec![&r.row];
    Scan: ScannerClient::scan(ScanRequest) -> ScanReply, |r| Some(r.table);
    NextBatch: ScannerClient::next_batch(NextBatchRequest) -> ScanReply, |r| Some(r.table);
    RenewScanner: ScannerClient::renew_scanner(RenewScannerRequest) -> EmptyReply, |r| Some(r.table);
    CloseScanner: ScannerClient::close_scanner(CloseScannerRequest) -> EmptyReply, |r| Some(r.table);
    Pins: ScannerClient::pins(PinsRequest) -> PinsReply, |_| None;
    Update: TabletServerClient::update(UpdateRequest)
        -> UpdateReply, |r| Some(r.table), |r| vec![&r.row];
    Write: TabletServerClient::write(WriteRequest)
        -> WriteReply, |r| Some(r.table), |r| r.mutations.iter().map(|it| &it.row).collect();
    ConditionalWrite: TabletServerClient::conditional_write(ConditionalWriteRequest)
        -> ConditionalWriteReply, |r| Some(r.table), |r| r.mutation.iter().map(|it| &it.row).collect();
    Flush: TabletServerClient::flush(FlushRequest) -> FlushReply, |r| Some(r.table);
    Compact: TabletServerClient::compact(CompactRequest) -> CompactReply, |r| Some(r.table);
    Refresh: TabletServerClient::refresh(RefreshRequest)
        -> EmptyReply, |r| Some(r.tablet.as_ref()?.table);
    Misplace: TabletServerClient::misplace(MisplaceRequest) -> EmptyReply, |_| None;
    Stop: TabletServerClient::stop(StopRequest) -> EmptyReply, |_| None;
    Status: TabletServerClient::status(StatusRequest) -> StatusReply, |_| None;
    Ping: TabletServerClient::ping(PingRequest) -> EmptyReply, |_| None;
    Load: TabletServerClient::load(LoadRequest) -> EmptyReply, |r| Some(r.tablet.as_ref()?.table);
    Unload: TabletServerClient::unload(UnloadRequest)
        -> EmptyReply, |r| Some(r.tablet.as_ref()?.table);
    Admin: ManagerClient::admin(AdminRequest) -> AdminReply, |_| None;
    Collect: ManagerClient::collect(CollectRequest) -> EmptyReply, |_| None;
}
