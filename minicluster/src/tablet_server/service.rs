//! The tablet server's RPCs.

use std::sync::Arc;

use tonic::{Request, Response, Status};

use super::TabletServer;
use crate::rpc::proto::*;
use crate::rpc::{Caller, Method, serve};

type Reply<T> = Result<Response<T>, Status>;

impl TabletServer {
    /// Serves a request for rows. Whatever its outcome, the reply corrects the locations it assumed.
    async fn route<M: Method, F: Future<Output = crate::Result<M::Reply>>>(
        &self,
        mut request: Request<M>,
        handler: impl FnOnce(Caller, M) -> F,
    ) -> Reply<M::Reply> {
        let envelope = request.get_mut().envelope().as_mut();
        let assumed = envelope.map(|envelope| std::mem::take(&mut envelope.assumed));
        let mut reply = serve(&self.node, request, handler).await?;
        let locations = self.tablets.corrections(assumed.unwrap_or_default());
        if !locations.is_empty() {
            M::reply_envelope(reply.get_mut()).get_or_insert_default().locations = locations;
        }
        Ok(reply)
    }
}

#[tonic::async_trait]
impl tablet_server_server::TabletServer for TabletServer {
    async fn get(self: Arc<Self>, request: Request<GetRequest>) -> Reply<GetReply> {
        self.route(request, |caller, request| self.read_row(caller, request)).await
    }

    async fn scan(self: Arc<Self>, request: Request<ScanRequest>) -> Reply<ScanReply> {
        self.route(request, |caller, request| self.read_rows(caller, request)).await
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
        serve(&self.node, request, |_, request| async { Ok(self.report(request)) }).await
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
