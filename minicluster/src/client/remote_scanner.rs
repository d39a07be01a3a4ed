//! A scanner that is open on a server, and what keeps its lease.
//!
//! It exists from before the request that opens it is sent. So however a scan ends, even in the middle of
//! that request, dropping this stops the renewal and has the server close it.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use super::Client;
use super::scan::Renewal;
use crate::error::{ErrorKind, Result};
use crate::node::{Attempt, Node, OwnedTask, Retry};
use crate::rpc::Rpc;
use crate::rpc::proto::scan_reply::Lease;
use crate::rpc::proto::{CloseScannerRequest, NextBatchRequest, RenewScannerRequest, ScanReply};
use crate::schema::{Instance, TableId};

pub(super) struct RemoteScanner {
    client: Client,
    pub(super) server: Instance,
    table: TableId,
    pub(super) id: u64,
    /// The number of the last batch that arrived.
    sequence: u64,
    may_be_open: bool,
    last_renewed: Arc<Mutex<Instant>>,
    renewal: Option<OwnedTask>,
}

impl RemoteScanner {
    pub(super) fn new(client: Client, server: Instance, table: TableId) -> Self {
        let (id, last_renewed) = (client.node().world().random(), Arc::new(Instant::now().into()));
        Self {
            client,
            server,
            table,
            id,
            sequence: 0,
            may_be_open: true,
            last_renewed,
            renewal: None,
        }
    }

    /// Takes note of what came of a request for a batch. A server closes a scanner when it is exhausted
    /// or fails, so only silence leaves a doubt.
    pub(super) fn observe(&mut self, reply: &Result<ScanReply>) {
        self.may_be_open = match reply {
            Ok(reply) => reply.lease.is_some(),
            Err(error) => error.kind() == ErrorKind::Unavailable,
        };
        *self.last_renewed.lock() = Instant::now();
    }

    /// Takes up the lease that the first batch came with.
    pub(super) fn hold(&mut self, Lease { nanoseconds, incarnation }: Lease, renewal: Renewal) {
        self.server.incarnation = incarnation;
        let lease = Duration::from_nanos(nanoseconds);
        let interval = match renewal {
            Renewal::Off => return,
            Renewal::AtHalfTheLease => lease / 2,
            Renewal::Every(interval) => interval,
        };
        let node = self.client.node();
        let renewer = Renewer {
            node: node.clone(),
            rpc: self.client.router.rpc().clone(),
            server: self.server,
            request: RenewScannerRequest { envelope: None, table: self.table.0, scanner: self.id },
            last_renewed: self.last_renewed.clone(),
        };
        let counted = node.counters().renewal_tasks.count_one();
        self.renewal = Some(node.spawn_owned(async move {
            let _counted = counted;
            renewer.run(interval, lease).await;
        }));
    }

    /// Asks for the batch after the last that arrived.
    pub(super) async fn next_batch(&mut self, attempt: Attempt) -> Result<ScanReply> {
        let (table, scanner, sequence) = (self.table.0, self.id, self.sequence + 1);
        let request = NextBatchRequest { envelope: None, table, scanner, sequence };
        let reply = self.client.router.rpc().call(self.server, attempt, request).await;
        self.sequence += u64::from(reply.is_ok());
        self.observe(&reply);
        reply
    }
}

/// One attempt is enough: the lease is the backstop.
impl Drop for RemoteScanner {
    fn drop(&mut self) {
        if self.may_be_open {
            let (client, server) = (self.client.clone(), self.server);
            let request =
                CloseScannerRequest { envelope: None, table: self.table.0, scanner: self.id };
            self.client.node().spawn(async move {
                let attempt = Retry::forever(client.node(), &"close a scanner").attempt();
                _ = client.router.rpc().call(server, attempt, request).await;
            });
        }
    }
}

struct Renewer {
    node: Node,
    rpc: Rpc,
    server: Instance,
    request: RenewScannerRequest,
    last_renewed: Arc<Mutex<Instant>>,
}

impl Renewer {
    /// Ends when the scanner is gone, or its server has been out of reach for a whole lease.
    async fn run(self, interval: Duration, lease: Duration) {
        loop {
            let due = *self.last_renewed.lock() + interval;
            if Instant::now() < due {
                sleep_until(due).await;
                continue;
            }
            // An attempt that is lost must leave time for another.
            let hurried = |attempt: Attempt| Attempt {
                deadline: attempt.deadline.min(Instant::now() + lease / 5),
                ..attempt
            };
            let renew =
                |attempt| self.rpc.call(self.server, hurried(attempt), self.request.clone());
            if Retry::within(&self.node, lease, &"renew a scanner").run(renew).await.is_err() {
                return;
            }
            *self.last_renewed.lock() = Instant::now();
        }
    }
}
