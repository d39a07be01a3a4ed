//! The tablet server's RPCs.

use std::future::ready;
use std::sync::Arc;

use super::TabletServer;
use crate::reading::scanner_services;
use crate::rpc::Services;
use crate::rpc::proto::{EmptyReply, PingRequest, StatusRequest, StopRequest};

impl TabletServer {
    pub(super) fn services(self: &Arc<Self>) -> Services {
        let server = self.clone();
        scanner_services(self.scanners.clone(), self.clone())
            .correcting(move |assumed| server.tablets.corrections(assumed))
            .on(self, Self::read_row)
            .on(self, Self::apply_all)
            .on(self, Self::apply_if)
            .on(self, Self::apply_update)
            .on(self, Self::flush_on_request)
            .on(self, Self::compact_on_request)
            .on(self, Self::refresh_on_request)
            .on(self, Self::misplace_tablet)
            .on(self, Self::load_on_request)
            .on(self, Self::unload_on_request)
            .on(self, |server, caller, _: StopRequest| server.stop_on_request(caller))
            .on(self, |server, _, _: StatusRequest| ready(Ok(server.report())))
            .on(self, |_, _, _: PingRequest| ready(Ok(EmptyReply::default())))
    }
}
