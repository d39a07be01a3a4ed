//! Configuring a client, and what its clones share.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::admin::Admin;
use crate::connector::{Connector, Tcp};
use crate::error::{Result, error};
use crate::locator::Locator;
use crate::registry::Registry;
use crate::table::Table;
use crate::transport::{Address, Stats, Transport};
use crate::wire::pb::TableName;

/// Longer waits are as good as endless, and adding them to an instant could overflow.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 86_400);

/// Configures a [`Client`].
#[derive(Clone)]
#[must_use]
pub struct Builder {
    nodes: Vec<String>,
    user: String,
    timeout: Duration,
    rpc_timeout: Duration,
    seed: Option<u64>,
    connector: Arc<dyn Connector>,
}

impl Builder {
    /// The name that the client gives servers as its user's. It is `minicluster` by default.
    pub fn user(self, name: impl Into<String>) -> Self {
        Self { user: name.into(), ..self }
    }

    /// How long an operation may take, with all its attempts. A scan has this long for each row, and a large
    /// batch for each of its parts. It is 120 s by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long one attempt waits for a server's answer. It is 10 s by default.
    pub fn rpc_timeout(self, rpc_timeout: Duration) -> Self {
        Self { rpc_timeout, ..self }
    }

    /// Fixes the client's random numbers. These include its nonces, so two clients of one cluster must never have
    /// the same seed: a server would take the increments of one for retries of the other's.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// How the client opens connections. It uses TCP by default.
    pub fn connector(self, connector: impl Connector) -> Self {
        Self { connector: Arc::new(connector), ..self }
    }

    /// Checks the settings. The client connects when it is first used.
    pub fn build(self) -> Result<Client> {
        let parse = |node: &String| {
            Address::parse(node)
                .ok_or_else(|| error!(InvalidInput, "{node:?} is not of the form host:port"))
        };
        let nodes = self.nodes.iter().map(parse).collect::<Result<Vec<_>>>()?;
        let rules = [
            (!nodes.is_empty(), "a client needs the address of a master or a region server"),
            (!self.user.is_empty(), "a user's name cannot be empty"),
            (!self.timeout.is_zero() && !self.rpc_timeout.is_zero(), "a timeout cannot be zero"),
        ];
        if let Some((_, rule)) = rules.into_iter().find(|(holds, _)| !holds) {
            return Err(error!(InvalidInput, "{rule}"));
        }
        let mut random =
            Rng::with_seed(self.seed.unwrap_or_else(|| RandomState::new().hash_one(())));
        let shared = Shared {
            transport: Transport::new(
                self.connector,
                self.user,
                self.rpc_timeout.min(LONGEST_WAIT),
            ),
            registry: Registry::new(nodes),
            locators: Mutex::default(),
            nonce_group: random.u64(1..),
            random: Mutex::new(random),
        };
        Ok(Client { shared: Arc::new(shared), timeout: self.timeout.min(LONGEST_WAIT) })
    }

    /// Builds the client, and asks its nodes once where `hbase:meta` is. If none of them can say, it fails
    /// without a retry.
    pub async fn connect(self) -> Result<Client> {
        let client = self.build()?;
        client.registry().meta(client.transport(), Instant::now() + client.timeout).await?;
        Ok(client)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("nodes", &self.nodes).finish_non_exhaustive()
    }
}

/// A client of one HBase cluster. Its clones share its connections and what it knows of regions, so an
/// application needs only one.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    pub(crate) timeout: Duration,
}

struct Shared {
    transport: Transport,
    registry: Registry,
    /// By the names of their tables.
    locators: Mutex<BTreeMap<String, Arc<Locator>>>,
    /// Tells this client's nonces from all others'.
    nonce_group: u64,
    random: Mutex<Rng>,
}

impl Client {
    /// Configures a client for the cluster that has these `nodes`. Each is the `host:port` of the RPC port of a
    /// master or a region server, as in `hbase.client.bootstrap.servers`. The client learns of others from them.
    pub fn builder(nodes: impl IntoIterator<Item: Into<String>>) -> Builder {
        Builder {
            nodes: nodes.into_iter().map(Into::into).collect(),
            user: "minicluster".into(),
            timeout: Duration::from_secs(120),
            rpc_timeout: Duration::from_secs(10),
            seed: None,
            connector: Arc::new(Tcp),
        }
    }

    /// [Connects](Builder::connect) to the cluster that has these [`nodes`](Self::builder), with the default settings.
    pub async fn connect(nodes: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        Self::builder(nodes).connect().await
    }

    /// A clone whose operations, and those of the tables that it opens, have this [timeout](Builder::timeout).
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_WAIT), ..self.clone() }
    }

    /// The table with this name, such as `users` or `shop:users`. Its first operation finds out whether it exists.
    pub fn table(&self, name: &str) -> Table {
        let (name, mut locators) = (TableName::new(name).to_string(), self.shared.locators.lock());
        let locator = locators.entry(name).or_insert_with_key(|name| Arc::new(Locator::new(name)));
        Table::new(self.clone(), locator.clone())
    }

    /// Creates, lists and changes tables.
    pub fn admin(&self) -> Admin {
        Admin::new(self.clone())
    }

    /// The name of the client's [user](Builder::user). If minicluster has made the client, this is also the name by
    /// which traps and partitions know it, such as `client-1`.
    pub fn user(&self) -> &str {
        &self.transport().user
    }

    /// The client's counters.
    pub fn stats(&self) -> Stats {
        *self.transport().stats.lock()
    }

    pub(crate) fn transport(&self) -> &Transport {
        &self.shared.transport
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.shared.registry
    }

    pub(crate) fn forget_table(&self, name: &TableName) {
        self.shared.locators.lock().remove(&name.to_string());
    }

    /// Never zero, which as a nonce would mean that there is none.
    pub(crate) fn random(&self) -> u64 {
        self.shared.random.lock().u64(1..)
    }

    pub(crate) fn nonce_group(&self) -> u64 {
        self.shared.nonce_group
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("user", &self.user()).finish_non_exhaustive()
    }
}
