//! The tablet server's RPCs.

use std::sync::Arc;

use tonic::{Request, Response, Status};

use super::TabletServer;
use crate::rpc::proto::*;
use crate::rpc::{Caller, Method, serve, serve_rows};

type Reply<T> = Result<Response<T>, Status>;

impl TabletServer {
    async fn route<M: Method, F: Future<Output = crate::error::Result<M::Reply>>>(
        &self,
        request: Request<M>,
        handler: impl FnOnce(Caller, M) -> F,
    ) -> Reply<M::Reply> {
        serve_rows(&self.node, request, handler, |assumed| self.tablets.corrections(assumed)).await
    }
}

#[tonic::async_trait]
impl tablet_server_server::TabletServer for TabletServer {
    async fn get(self: Arc<Self>, request: Request<GetRequest>) -> Reply<GetReply> {
        self.route(request, |caller, request| self.read_row(caller, request)).await
    }

    async fn write(self: Arc<Self>, request: Request<WriteRequest>) -> Reply<WriteReply> {
        self.route(request, |caller, request| self.apply_all(caller, request)).await
    }

    async fn conditional_write(
        self: Arc<Self>,
        request: Request<ConditionalWriteRequest>,
    ) -> Reply<ConditionalWriteReply> {
        self.route(request, |caller, request| self.apply_if(caller, request)).await
    }

    async fn update(self: Arc<Self>, request: Request<UpdateRequest>) -> Reply<UpdateReply> {
        self.route(request, |caller, request| self.apply_update(caller, request)).await
    }

    async fn flush(self: Arc<Self>, request: Request<FlushRequest>) -> Reply<FlushReply> {
        self.route(request, |caller, request| self.flush_on_request(caller, request)).await
    }

    async fn compact(self: Arc<Self>, request: Request<CompactRequest>) -> Reply<CompactReply> {
        self.route(request, |caller, request| self.compact_on_request(caller, request)).await
    }

    async fn refresh(self: Arc<Self>, request: Request<RefreshRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |caller, request| self.refresh_on_request(caller, request)).await
    }

    async fn status(self: Arc<Self>, request: Request<StatusRequest>) -> Reply<StatusReply> {
        serve(&self.node, request, |_, _| async { Ok(self.report()) }).await
    }

    async fn ping(self: Arc<Self>, request: Request<PingRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |_, _| async { Ok(EmptyReply::default()) }).await
    }

    async fn misplace(self: Arc<Self>, request: Request<MisplaceRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |caller, request| self.misplace_tablet(caller, request)).await
    }

    async fn load(self: Arc<Self>, request: Request<LoadRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |caller, request| self.load_on_request(caller, request)).await
    }

    async fn unload(self: Arc<Self>, request: Request<UnloadRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |caller, request| self.unload_on_request(caller, request)).await
    }

    async fn stop(self: Arc<Self>, request: Request<StopRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |caller, _| self.stop_on_request(caller)).await
    }
}
