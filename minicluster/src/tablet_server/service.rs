//! The tablet server's RPCs.

use std::sync::Arc;

use tonic::{Request, Response, Status};

use super::TabletServer;
use crate::rpc::proto::*;
use crate::rpc::serve;

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl tablet_server_server::TabletServer for TabletServer {
    async fn get(self: Arc<Self>, request: Request<GetRequest>) -> Reply<GetReply> {
        serve(&self.node, request, |caller, request| self.read_row(caller, request)).await
    }

    async fn scan(self: Arc<Self>, request: Request<ScanRequest>) -> Reply<ScanReply> {
        serve(&self.node, request, |caller, request| self.read_rows(caller, request)).await
    }

    async fn write(self: Arc<Self>, request: Request<WriteRequest>) -> Reply<WriteReply> {
        serve(&self.node, request, |caller, request| self.apply_all(caller, request)).await
    }

    async fn conditional_write(
        self: Arc<Self>,
        request: Request<ConditionalWriteRequest>,
    ) -> Reply<ConditionalWriteReply> {
        serve(&self.node, request, |caller, request| self.apply_if(caller, request)).await
    }

    async fn flush(self: Arc<Self>, request: Request<FlushRequest>) -> Reply<FlushReply> {
        serve(&self.node, request, |caller, request| self.flush_on_request(caller, request)).await
    }

    async fn status(self: Arc<Self>, request: Request<StatusRequest>) -> Reply<StatusReply> {
        serve(&self.node, request, |_, _| async { Ok(self.tablets.status()) }).await
    }

    async fn load(self: Arc<Self>, request: Request<LoadRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |caller, request| self.load_on_request(caller, request)).await
    }

    async fn unload(self: Arc<Self>, request: Request<UnloadRequest>) -> Reply<EmptyReply> {
        serve(&self.node, request, |caller, request| self.unload_on_request(caller, request)).await
    }
}
