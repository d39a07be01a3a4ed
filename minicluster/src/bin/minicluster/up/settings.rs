//! A flag for each of the builder's settings that is plain data.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::BoolishValueParser;
use minicluster::fs::{AcquireLease, HoldLease, Leases, LeaveOpen, RecoverLease};
use minicluster::{Builder, MiniCluster};

use crate::argument;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster settings", about = None, long_about = None)]
pub(super) struct Settings {
    /// Keep the data in this directory, and go on from what it holds [default: a temporary one]
    #[arg(long, value_name = "D")]
    dir: Option<PathBuf>,
    /// Keeps the data in memory
    #[arg(long, conflicts_with = "dir")]
    in_memory: bool,
    /// How many tablet servers to start
    #[arg(long, value_name = "N", default_value_t = 3)]
    servers: usize,
    /// How many scan servers
    #[arg(long, value_name = "N", default_value_t = 1)]
    scan_servers: usize,
    /// How many managers; all but one stand by
    #[arg(long, value_name = "N", default_value_t = 2)]
    managers: usize,
    /// How the filesystem keeps a writer out
    #[arg(long, visible_alias = "fs", value_enum, default_value_t = Fs::Hdfs)]
    leases: Fs,
    /// How a dead server is shut out of its logs
    #[arg(long, value_enum, default_value_t = Closer::Recover)]
    log_closer: Closer,
    /// The defaults of --session-timeout and --rpc-timeout: 30s and 10s, or when short, 1.5s and 1s
    #[arg(long, value_enum, default_value_t = Timeouts::Production)]
    timeouts: Timeouts,
    /// Fixes the cluster's random choices, and starts its clock at 2030-01-01
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long a node may be silent before it loses its lock [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    session_timeout: Option<Duration>,
    /// How long one attempt at a request may take [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    rpc_timeout: Option<Duration>,
    /// How long an operation, or a wait such as settle, may take in all [default: 120s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    operation_timeout: Option<Duration>,
    /// How long a server keeps a scanner that gets no request [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    scanner_lease: Option<Duration>,
    /// How long a scan server goes on using what it has read of a tablet's files [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    scan_server_cache: Option<Duration>,
    /// How often the manager balances, collects garbage and checks its servers [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    maintenance_period: Option<Duration>,
    /// How long a dead server's logs stay after its last tablet is recovered [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    log_grace_period: Option<Duration>,
    /// Has half of all messages and syncs take a random time, of about this at most [default: 0]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    random_delays: Option<Duration>,
    /// The size at which a tablet's memtable is flushed [default: 16777216]
    #[arg(long, value_name = "BYTES")]
    memtable_size: Option<usize>,
    /// The size of all of a server's memtables at which writes wait [default: 67108864, or 4 memtables]
    #[arg(long, value_name = "BYTES")]
    memtable_budget: Option<usize>,
    /// The size at which a server starts a new log [default: 33554432]
    #[arg(long, value_name = "BYTES")]
    log_size: Option<u64>,
    /// How many logs a server keeps before it flushes the tablets that need the oldest [default: 8]
    #[arg(long, value_name = "N")]
    max_logs: Option<usize>,
    /// How many files make a tablet compact some of them [default: 16]
    #[arg(long, value_name = "N")]
    compaction_threshold: Option<usize>,
    /// The size of a tablet's files at which it is split [default: 268435456]
    #[arg(long, value_name = "BYTES")]
    split_size: Option<u64>,
    /// Whether the manager evens out the servers' tablets by itself [default: on]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    balancing: Option<bool>,
    /// Whether the manager deletes the files and logs that nothing needs [default: on]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    garbage_collection: Option<bool>,
    /// How many calls it takes the filesystem to recover a lease [default: 1]
    #[arg(long, value_name = "N")]
    lease_recovery_polls: Option<u32>,
    /// How many of the latest events the cluster keeps [default: 100000]
    #[arg(long, value_name = "N")]
    event_capacity: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Timeouts {
    Production,
    Short,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Fs {
    Hdfs,
    Blob,
    Plain,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Closer {
    Recover,
    Acquire,
    Hold,
    None,
}

impl Settings {
    pub(super) fn builder(&self) -> Builder {
        let mut builder = fenced(MiniCluster::builder(), self.leases, self.log_closer)
            .tablet_servers(self.servers)
            .scan_servers(self.scan_servers)
            .managers(self.managers);
        builder = self.dir.iter().fold(builder, Builder::directory);
        if self.in_memory {
            builder = builder.in_memory();
        }
        // A silent server is noticed after its session and a tick of a fifteenth of that. A caller may then
        // have just begun another attempt at it. Together that is 2.6 s.
        if self.timeouts == Timeouts::Short {
            builder = builder
                .session_timeout(Duration::from_millis(1500))
                .rpc_timeout(Duration::from_secs(1));
        }
        macro_rules! set_those_given {
            ($($name:ident)*) => { $(builder = self.$name.into_iter().fold(builder, Builder::$name);)* };
        }
        set_those_given! {
            seed session_timeout rpc_timeout operation_timeout scanner_lease scan_server_cache
            maintenance_period log_grace_period random_delays memtable_size memtable_budget log_size max_logs
            compaction_threshold split_size balancing garbage_collection lease_recovery_polls event_capacity
        }
        builder
    }
}

pub(crate) fn fenced(builder: Builder, fs: Fs, closer: Closer) -> Builder {
    let builder = builder.leases(match fs {
        Fs::Hdfs => Leases::Hdfs,
        Fs::Blob => Leases::Blob,
        Fs::Plain => Leases::Plain,
    });
    match closer {
        Closer::Recover => builder.log_closer(RecoverLease::default()),
        Closer::Acquire => builder.log_closer(AcquireLease::default()),
        Closer::Hold => builder.log_closer(HoldLease::default()),
        Closer::None => builder.log_closer(LeaveOpen),
    }
}
