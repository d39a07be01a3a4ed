//! Ties each request type to its reply, and to what traps and the gateway need to know of it.

use bytes::Bytes;
use prost::{DecodeError, Message};

use super::proto::*;
use crate::node::{Call, Subject};
use crate::schema::TableId;

pub(crate) trait Method: Message + Default + 'static {
    type Reply: Message + Default;
    const CALL: Call;

    /// The table that traps see the request as being about.
    fn table(&self) -> Option<TableId>;
    /// The rows that it gets or changes.
    fn rows(&self) -> Vec<Bytes> {
        Vec::new()
    }
}

/// Whether the caller has to wonder what an unanswered request did.
pub(crate) fn has_effect(call: Call) -> bool {
    matches!(call, Call::Write | Call::ConditionalWrite | Call::Update | Call::Admin)
}

pub(crate) struct Peeked {
    pub(crate) call: Call,
    pub(crate) subject: Subject,
    pub(crate) envelope: RequestEnvelope,
}

macro_rules! methods {
    ($($service:ident.$call:ident($request:ty) -> $reply:ty, $table:expr $(, $rows:expr)?;)*) => {
        /// The service and the method, as gRPC names them. ZooKeeper's calls have neither.
        pub(crate) fn name_of(call: Call) -> Option<(&'static str, &'static str)> {
            match call {
                $(Call::$call => Some((stringify!($service), stringify!($call))),)*
                Call::ZooKeeper(_) => None,
            }
        }

        /// What the gateway needs to know of an encoded request to a service's `method`, if there is such a method.
        pub(crate) fn peek(method: (&str, &str), message: Bytes) -> Option<Result<Peeked, DecodeError>> {
            match method {
                $((stringify!($service), stringify!($call)) => Some(<$request>::decode(message).map(|mut request| Peeked {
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

            fn table(&self) -> Option<TableId> {
                let table: fn(&Self) -> Option<u64> = $table;
                table(self).map(TableId)
            }

            $(fn rows(&self) -> Vec<Bytes> {
                let rows: fn(&Self) -> Vec<&Bytes> = $rows;
                rows(self).into_iter().cloned().collect()
            })?
        })*
    };
}

methods! {
    TabletServer.Get(GetRequest) -> GetReply, |r| Some(r.table), |r| vec![&r.row];
    Scanner.Scan(ScanRequest) -> ScanReply, |r| Some(r.table);
    Scanner.NextBatch(NextBatchRequest) -> ScanReply, |r| Some(r.table);
    Scanner.RenewScanner(RenewScannerRequest) -> EmptyReply, |r| Some(r.table);
    Scanner.CloseScanner(CloseScannerRequest) -> EmptyReply, |r| Some(r.table);
    Scanner.Pins(PinsRequest) -> PinsReply, |_| None;
    TabletServer.Update(UpdateRequest)
        -> UpdateReply, |r| Some(r.table), |r| vec![&r.row];
    TabletServer.Write(WriteRequest)
        -> WriteReply, |r| Some(r.table), |r| r.mutations.iter().map(|it| &it.row).collect();
    TabletServer.ConditionalWrite(ConditionalWriteRequest)
        -> ConditionalWriteReply, |r| Some(r.table), |r| r.mutation.iter().map(|it| &it.row).collect();
    TabletServer.Flush(FlushRequest) -> FlushReply, |r| Some(r.table);
    TabletServer.Compact(CompactRequest) -> CompactReply, |r| Some(r.table);
    TabletServer.Refresh(RefreshRequest)
        -> EmptyReply, |r| Some(r.tablet.as_ref()?.table);
    TabletServer.Misplace(MisplaceRequest) -> EmptyReply, |_| None;
    TabletServer.Stop(StopRequest) -> EmptyReply, |_| None;
    TabletServer.Status(StatusRequest) -> StatusReply, |_| None;
    TabletServer.Ping(PingRequest) -> EmptyReply, |_| None;
    TabletServer.Load(LoadRequest) -> EmptyReply, |r| Some(r.tablet.as_ref()?.table);
    TabletServer.Unload(UnloadRequest)
        -> EmptyReply, |r| Some(r.tablet.as_ref()?.table);
    Manager.Admin(AdminRequest) -> AdminReply, |_| None;
    Manager.Collect(CollectRequest) -> EmptyReply, |_| None;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_belongs_to_one_service() {
        let call = |service| Some(peek((service, "Write"), Bytes::new())?.unwrap().call);
        assert_eq!(["TabletServer", "Scanner"].map(call), [Some(Call::Write), None]);
    }
}
