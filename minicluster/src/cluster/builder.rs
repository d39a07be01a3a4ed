//! Configuring and starting a cluster.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use minicluster_storage::fs::{FileSystem, LeaseFileSystem, Leases, LogCloser, RecoverLease};
use tokio::runtime::Handle;

use super::front_end::FrontEndConfig;
use super::home::Home;
use super::{Machines, MiniCluster};
use crate::config::{Config, require_some};
use crate::coordination::paths;
use crate::error::{Result, error};
use crate::iterators::RowIterator;
use crate::node::World;
use crate::schema::{IteratorOptions, NodeKind, layout, limits};

/// Configures a [`MiniCluster`]. [`start`](Self::start) checks the settings.
///
/// Timeouts default to what production uses. On a paused clock they cost nothing.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    managers: usize,
    tablet_servers: usize,
    scan_servers: usize,
    seed: Option<u64>,
    storage: Storage,
    leases: Option<Leases>,
    recovery_polls: Option<u32>,
    closer: Arc<dyn LogCloser>,
    config: Config,
    /// By the name of their protocol.
    pub(crate) front_ends: BTreeMap<&'static str, Arc<dyn FrontEndConfig>>,
}

#[derive(Clone, Debug)]
enum Storage {
    Temporary,
    Memory,
    Named(PathBuf),
    Given(Arc<dyn FileSystem>),
}

struct Opened {
    fs: Arc<dyn FileSystem>,
    /// The same, if it is the cluster's own.
    own_fs: Option<LeaseFileSystem>,
    home: Option<Arc<Home>>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            managers: 1,
            tablet_servers: 1,
            scan_servers: 0,
            seed: None,
            storage: Storage::Temporary,
            leases: None,
            recovery_polls: None,
            closer: Arc::new(RecoverLease::default()),
            config: Config::default(),
            front_ends: BTreeMap::new(),
        }
    }
}

impl Builder {
    /// How many managers to start. `manager-0` is active, and the others stand by. One by default.
    pub fn managers(mut self, count: usize) -> Self {
        self.managers = count;
        self
    }

    /// How many tablet servers to start. One by default.
    pub fn tablet_servers(mut self, count: usize) -> Self {
        self.tablet_servers = count;
        self
    }

    /// How many scan servers to start, in the group `default`. None by default.
    pub fn scan_servers(mut self, count: usize) -> Self {
        self.scan_servers = count;
        self
    }

    /// Lets scans and tables use your own iterator, [by this name](crate::IteratorOptions::named).
    /// `make` is called for each use, and once beforehand so that it can refuse bad options.
    ///
    /// ```
    /// use minicluster::{Cell, IteratorContext, IteratorOptions, MiniCluster, Scan};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let builder = MiniCluster::builder().iterator("shorten", |options| {
    ///     let len: usize = options.parse("len")?;
    ///     Ok(move |row: &mut Vec<Cell>, _: &IteratorContext| {
    ///         row.iter_mut().for_each(|cell| cell.value.truncate(len));
    ///         Ok(())
    ///     })
    /// });
    /// let cluster = builder.start().await?;
    /// let users = cluster.client().create_table("users").await?;
    /// users.put("ada", "info", "city", "London").await?;
    ///
    /// let scan = Scan::new(..).iterator(IteratorOptions::named("shorten").option("len", "3"));
    /// assert_eq!(users.scan(scan).await?.into_vec().await?[0].value, "Lon");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn iterator<I: RowIterator>(
        mut self,
        name: impl Into<String>,
        make: impl Fn(&IteratorOptions) -> Result<I> + Send + Sync + 'static,
    ) -> Self {
        self.config.iterators.register(name.into(), make);
        self
    }

    /// Fixes every random choice, and starts the wall clock at 2030-01-01T00:00:00Z. On a
    /// current-thread runtime that is built with `start_paused`, one seed gives one run.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Keeps files in memory, and not in a temporary directory.
    pub fn in_memory(mut self) -> Self {
        self.storage = Storage::Memory;
        self
    }

    /// Keeps everything in the directory at `path`, and goes on from what an earlier cluster left there.
    /// Every acknowledged write and table operation survives the end of the process, even by `kill -9`.
    ///
    /// A missing or empty directory is set up, and none is ever removed. One that another cluster is
    /// using, that is in a newer format or that holds something else is refused, and left untouched. So
    /// is one whose tablets cannot be recovered, because of damage or for lack of space.
    /// Each start deletes the files under `/tmp/` of the [filesystem](MiniCluster::filesystem).
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// # let path = minicluster::fs::LeaseFileSystem::temporary()?;
    /// # let path = path.directory().unwrap().join("data");
    /// let builder = minicluster::MiniCluster::builder().directory(path);
    /// let cluster = builder.clone().start().await?;
    /// cluster.client().create_table("users").await?;
    /// cluster.shutdown().await?;
    ///
    /// let cluster = builder.start().await?;
    /// assert_eq!(cluster.client().list_tables().await?, ["users"]);
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn directory(mut self, path: impl Into<PathBuf>) -> Self {
        self.storage = Storage::Named(path.into());
        self
    }

    /// Keeps files on `fs`, which must hold no other cluster's. They stay there after shutdown.
    pub fn filesystem(mut self, fs: impl FileSystem) -> Self {
        self.storage = Storage::Given(Arc::new(fs));
        self
    }

    /// How the cluster's own filesystem keeps a writer out. As HDFS does, by default.
    pub fn leases(mut self, leases: Leases) -> Self {
        self.leases = Some(leases);
        self
    }

    /// How many calls it takes that filesystem to recover a lease. One by default.
    pub fn lease_recovery_polls(mut self, polls: u32) -> Self {
        self.recovery_polls = Some(polls);
        self
    }

    /// Has half of all messages and syncs take a random time, of up to `limit` and rarely fifty times
    /// that. The [seed](Self::seed) then decides how nodes interleave. None do by default.
    pub fn random_delays(mut self, limit: Duration) -> Self {
        self.config.random_delays = limit;
        self
    }

    /// How a dead server is shut out of its logs. [`RecoverLease`] by default. One that the filesystem
    /// cannot support is refused.
    pub fn log_closer(mut self, closer: impl LogCloser) -> Self {
        self.closer = Arc::new(closer);
        self
    }

    /// How long a node may be silent before ZooKeeper ends its session, and so its lock. From 15 ms
    /// to a day; 30 s by default.
    pub fn session_timeout(mut self, timeout: Duration) -> Self {
        self.config.session_timeout = timeout;
        self
    }

    /// How long one attempt at a request may take. 10 s by default.
    pub fn rpc_timeout(mut self, timeout: Duration) -> Self {
        self.config.rpc_timeout = timeout;
        self
    }

    /// How long a client's operation, or a wait such as [`settle`](MiniCluster::settle), may take in
    /// all. 120 s by default.
    pub fn operation_timeout(mut self, timeout: Duration) -> Self {
        self.config.operation_timeout = timeout;
        self
    }

    /// How long a server keeps a scanner that gets no request. 60 s by default.
    pub fn scanner_lease(mut self, lease: Duration) -> Self {
        self.config.scanner_lease = lease;
        self
    }

    /// How long a scan server goes on using what it has read of a tablet's files and settings. 5 minutes
    /// by default; with zero, each scan sees all that has been flushed.
    pub fn scan_server_cache(mut self, lifetime: Duration) -> Self {
        self.config.scan_server_cache = lifetime;
        self
    }

    /// The size in bytes at which a tablet's memtable is flushed. 16 MiB by default.
    pub fn memtable_size(mut self, bytes: usize) -> Self {
        self.config.memtable_size = bytes;
        self
    }

    /// The size in bytes of all of a tablet server's memtables together. It flushes the largest at half of
    /// that, and holds writes back at all of it. By default 64 MiB, or four times the
    /// [`memtable_size`](Self::memtable_size) if that is more.
    pub fn memtable_budget(mut self, bytes: usize) -> Self {
        self.config.memtable_budget = Some(bytes);
        self
    }

    /// The size in bytes at which a server starts a new log. 32 MiB by default.
    pub fn log_size(mut self, bytes: u64) -> Self {
        self.config.log_size = bytes;
        self
    }

    /// How many logs a server keeps before it flushes the tablets that need the oldest. 8 by default.
    pub fn max_logs(mut self, count: usize) -> Self {
        self.config.max_logs = count;
        self
    }

    /// How many files make a tablet compact some of them. At least 2; 16 by default. With
    /// `usize::MAX`, tablets compact only [on request](crate::Table::compact).
    pub fn compaction_threshold(mut self, files: usize) -> Self {
        self.config.compaction_threshold = files;
        self
    }

    /// The size in bytes of a tablet's files at which it is split. 256 MiB by default. With
    /// `u64::MAX`, tablets are split only [on request](crate::Table::split).
    pub fn split_size(mut self, bytes: u64) -> Self {
        self.config.split_size = bytes;
        self
    }

    /// Whether the manager evens out the servers' tablets by itself, once in each maintenance
    /// period. It does by default; [`balance`](crate::Client::balance) works either way.
    pub fn balancing(mut self, is_on: bool) -> Self {
        self.config.balancing = is_on;
        self
    }

    /// Whether the manager deletes the files and dead servers' logs that nothing needs any more. It
    /// does by default.
    pub fn garbage_collection(mut self, is_on: bool) -> Self {
        self.config.garbage_collection = is_on;
        self
    }

    /// How long a dead server's logs stay after its last tablet is recovered. Deleting a log stops a
    /// zombie from appending to it, which would hide a failure to fence. 5 minutes by default.
    pub fn log_grace_period(mut self, period: Duration) -> Self {
        self.config.log_grace_period = period;
        self
    }

    /// How often the manager balances, collects garbage, checks what servers host and removes dead
    /// servers' entries, and how often servers refresh their tablets. 30 s by default.
    pub fn maintenance_period(mut self, period: Duration) -> Self {
        self.config.maintenance_period = period;
        self
    }

    /// How many of the latest events the cluster keeps. 100,000 by default.
    pub fn event_capacity(mut self, count: usize) -> Self {
        self.config.event_capacity = count;
        self
    }

    /// The host name or IP address that outside clients are told to connect to, for a cluster that they do not
    /// reach at the address it listens on, such as one in a container. The monitor answers to it too.
    pub fn advertise(mut self, host: impl Into<String>) -> Self {
        self.config.advertised_host = Some(host.into());
        self
    }

    /// Starts the cluster on the current tokio runtime, which needs its timer enabled, and waits until
    /// it is ready for use.
    pub async fn start(self) -> Result<MiniCluster> {
        self.config.validate()?;
        let counts = [
            ("managers", self.managers, 1),
            ("tablet_servers", self.tablet_servers, 1),
            ("scan_servers", self.scan_servers, 0),
        ];
        for (name, count, least) in counts {
            let most = limits::MAX_NODES;
            if !(least..=most).contains(&count) {
                return Err(error!(
                    InvalidInput,
                    "{name} is {count}; it must be from {least} to {most}"
                ));
            }
        }
        let runtime = Handle::try_current()
            .map_err(|_| error!(InvalidState, "a cluster must be started on a tokio runtime"))?;
        let Opened { fs, own_fs, home } = self.open_storage().await?;
        if let Err(error) = self.closer.check(&*fs).await {
            return Err(error!(
                InvalidInput,
                "the log closer {:?} does not suit the filesystem: {error}", self.closer
            ));
        }
        let world = match &home {
            Some(home) => World::after(home.past, self.config, self.seed, runtime),
            None => World::new(self.config, self.seed, runtime),
        };
        let machines = Arc::new(Machines::new(world, fs, self.closer, home)?);
        let cluster =
            MiniCluster { client: machines.new_client(), machines, own_fs, is_owner: true };

        for (protocol, front_end) in &self.front_ends {
            cluster.machines.open_front_end(protocol, &**front_end)?;
        }

        let (events, counts) =
            (cluster.events(), [self.tablet_servers, self.managers, self.scan_servers]);
        match &cluster.machines.home {
            None => cluster.start_nodes(counts).await?,
            Some(home) => tokio::select! {
                biased;
                started = cluster.start_nodes(counts) => started?,
                failure = home.start_failure(events) => return Err(failure),
            },
        }
        Ok(cluster)
    }

    /// The same cluster with `seed`, in memory unless it has a filesystem, and with some random delays.
    pub(crate) fn simulated(mut self, seed: u64) -> Self {
        if !matches!(self.storage, Storage::Given(_)) {
            self = self.in_memory();
        }
        if self.config.random_delays.is_zero() {
            self = self.random_delays(Duration::from_millis(4));
        }
        self.seed(seed).event_capacity(usize::MAX)
    }

    async fn open_storage(&self) -> Result<Opened> {
        let polls = self.recovery_polls.unwrap_or(1);
        require_some("lease_recovery_polls", polls.into())?;
        let mut home = None;
        let own = match &self.storage {
            Storage::Temporary => LeaseFileSystem::temporary()?,
            Storage::Memory => LeaseFileSystem::memory(),
            Storage::Named(path) => home.insert(Arc::new(Home::open(path).await?)).filesystem(),
            Storage::Given(_) if self.leases.is_some() || self.recovery_polls.is_some() => {
                return Err(error!(
                    InvalidInput,
                    "a filesystem of your own has its own leases; set them on it"
                ));
            }
            Storage::Given(fs) => {
                for directory in layout::ALL {
                    if let Some(file) = fs.list(directory).await?.first() {
                        let path = file.path.escape_debug();
                        return Err(error!(
                            InvalidInput,
                            "the filesystem is in use: it holds {path}"
                        ));
                    }
                }
                return Ok(Opened { fs: fs.clone(), own_fs: None, home });
            }
        };
        let own = own.with_leases(self.leases.unwrap_or_default()).with_lease_recovery_polls(polls);
        Ok(Opened { fs: Arc::new(own.clone()), own_fs: Some(own), home })
    }
}

impl MiniCluster {
    async fn start_nodes(
        &self,
        [tablet_servers, managers, scan_servers]: [usize; 3],
    ) -> Result<()> {
        // Servers come first, so that the manager's first assignments can choose among all of them.
        for _ in 0..tablet_servers {
            self.add(NodeKind::TabletServer).await?;
        }
        for _ in 0..managers {
            self.add(NodeKind::Manager).await?;
        }
        for _ in 0..scan_servers {
            self.add_scan_server(paths::DEFAULT_GROUP).await?;
        }
        self.settle().await?;
        self.machines.await_front_ends().await
    }
}
