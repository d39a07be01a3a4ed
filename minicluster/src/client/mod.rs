//! The client library. Servers and managers use its [`Router`] too, to reach the metadata table.
//!
//! A client remembers where a tablet is until a reply says otherwise, or a request to that place fails.
//! Then it asks the metadata table and tries again, with backoff, until the operation's deadline.

mod admin;
mod cursor;
mod import;
mod mutation;
mod options;
mod remote_scanner;
mod route;
mod router;
mod scan;
mod scanner;
mod snapshot;
mod table;
mod table_admin;
mod transactions;
mod writer;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use self::import::{Import, SortedFileWriter};
pub use self::mutation::{Condition, Mutation};
pub use self::options::{FamilyOptions, TableOptions};
pub(crate) use self::router::{Router, StoredRow, TableName};
pub use self::scan::{ReadLevel, Scan};
pub use self::scanner::Scanner;
pub use self::snapshot::SnapshotInfo;
pub use self::table::Table;
pub use self::table_admin::TabletInfo;
pub use self::transactions::TransactionInfo;
pub use self::writer::BatchWriter;
use crate::error::Result;
use crate::node::{Node, Retry};
use crate::rpc::proto::PingRequest;
use crate::schema::{Instance, NodeId};

/// A connection to a cluster. Clones share its location cache and its identity on the network.
#[derive(Clone)]
pub struct Client {
    router: Arc<Router>,
    timeout: Duration,
    pinned: Option<NodeId>,
    /// Names the transaction of its next table operation, in place of a random token.
    token: Option<u64>,
    _owner: Option<Arc<Owner>>,
}

/// What a [`Client`] and its clones have done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// Requests to servers and managers, lookups in the metadata table included.
    pub rpcs: u64,
    /// Questions to the metadata table or to ZooKeeper about where a tablet is.
    pub lookups: u64,
    /// Replies whose envelope gave the client newer locations than it had.
    pub hints_followed: u64,
    /// Attempts after the first of an operation.
    pub retries: u64,
    /// The tasks that are [renewing](Scan::renew) scanners' leases now.
    pub renewal_tasks: usize,
}

impl ClientStats {
    pub(crate) fn of(node: &Node) -> Self {
        let counters = node.counters();
        Self {
            rpcs: counters.rpcs.get(),
            lookups: counters.lookups.get(),
            hints_followed: counters.hints_followed.get(),
            retries: counters.retries.get(),
            renewal_tasks: counters.renewal_tasks.get(),
        }
    }
}

/// Ends a client's own node with its last clone.
struct Owner(Node);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.kill();
        self.0.world().forget(self.0.id());
    }
}

impl Client {
    /// A client for code that runs on the router's node.
    pub(crate) fn new(router: Router) -> Self {
        let timeout = router.node().config().operation_timeout;
        Self { router: Arc::new(router), timeout, pinned: None, token: None, _owner: None }
    }

    /// A client whose router's node exists only for it.
    pub(crate) fn owning(router: Router) -> Self {
        let owner = Arc::new(Owner(router.node().clone()));
        Self { _owner: Some(owner), ..Self::new(router) }
    }

    /// The name by which [traps](crate::MiniCluster::intercept) and events know this client.
    pub fn id(&self) -> NodeId {
        self.router.node().id()
    }

    /// A clone whose operations, and those of the tables that it opens, give up after `timeout`.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    /// A clone whose tables send every read and write to `server`, once, and report its answer.
    /// That shows what one server does, such as a zombie. Table operations work as usual.
    pub fn pinned_to(&self, server: NodeId) -> Self {
        Self { pinned: Some(server), ..self.clone() }
    }

    /// A clone for one table operation, which runs once however many callers name it by `token`.
    pub(crate) fn with_token(&self, token: u64) -> Self {
        Self { token: Some(token), ..self.clone() }
    }

    /// Sends a tablet server one empty request, and waits for its answer. A zombie answers too.
    pub async fn ping(&self, server: NodeId) -> Result<()> {
        let (target, attempt) =
            (Instance { node: server, incarnation: 0 }, self.retry(&Goal("ping", "")).attempt());
        let answer = self.router.rpc().call(target, attempt, PingRequest::default()).await;
        answer.map(drop).map_err(|error| error.introduced("no answer from"))
    }

    /// The client's counters.
    pub fn stats(&self) -> ClientStats {
        ClientStats::of(self.node())
    }

    pub(crate) fn router(&self) -> &Router {
        &self.router
    }

    pub(crate) fn node(&self) -> &Node {
        self.router.node()
    }

    pub(crate) fn retry<'a>(&'a self, goal: &'a (dyn fmt::Display + Sync)) -> Retry<'a> {
        Retry::within(self.node(), self.timeout, goal)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("id", &self.id()).finish_non_exhaustive()
    }
}

/// What an operation waits to do, and to which table.
struct Goal<'a>(&'static str, &'a str);

impl fmt::Display for Goal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}
