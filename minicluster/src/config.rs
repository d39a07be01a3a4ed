//! The settings that all nodes of a cluster share. The builder documents each.

use std::net::IpAddr;
use std::time::Duration;

use crate::error::{Result, error};
use crate::iterators::Iterators;

/// Longer waits are as good as endless, and adding them to an instant could overflow.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(365 * 86_400);
pub(crate) const PRODUCTION_SESSION_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub(crate) session_timeout: Duration,
    pub(crate) rpc_timeout: Duration,
    pub(crate) operation_timeout: Duration,
    pub(crate) memtable_size: usize,
    pub(crate) memtable_budget: Option<usize>,
    pub(crate) log_size: u64,
    pub(crate) max_logs: usize,
    pub(crate) compaction_threshold: usize,
    pub(crate) split_size: u64,
    pub(crate) balancing: bool,
    pub(crate) garbage_collection: bool,
    pub(crate) log_grace_period: Duration,
    pub(crate) maintenance_period: Duration,
    pub(crate) scanner_lease: Duration,
    pub(crate) scan_server_cache: Duration,
    pub(crate) random_delays: Duration,
    pub(crate) iterators: Iterators,
    pub(crate) event_capacity: usize,
    pub(crate) advertised_host: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            session_timeout: PRODUCTION_SESSION_TIMEOUT,
            rpc_timeout: Duration::from_secs(10),
            operation_timeout: Duration::from_secs(120),
            memtable_size: 16 << 20,
            memtable_budget: None,
            log_size: 32 << 20,
            max_logs: 8,
            compaction_threshold: 16,
            split_size: 256 << 20,
            balancing: true,
            garbage_collection: true,
            log_grace_period: Duration::from_secs(300),
            maintenance_period: Duration::from_secs(30),
            scanner_lease: Duration::from_secs(60),
            scan_server_cache: Duration::from_secs(300),
            random_delays: Duration::ZERO,
            iterators: Iterators::default(),
            event_capacity: 100_000,
            advertised_host: None,
        }
    }
}

impl Config {
    pub(crate) fn validate(&self) -> Result<()> {
        const DAY: Duration = Duration::from_secs(86_400);
        let timeouts = [
            ("session_timeout", self.session_timeout, Duration::from_millis(15)..=DAY),
            ("rpc_timeout", self.rpc_timeout, Duration::from_millis(1)..=LONGEST_WAIT),
            ("operation_timeout", self.operation_timeout, Duration::from_millis(1)..=LONGEST_WAIT),
            ("scanner_lease", self.scanner_lease, Duration::from_millis(2)..=LONGEST_WAIT),
            ("scan_server_cache", self.scan_server_cache, Duration::ZERO..=LONGEST_WAIT),
            ("random_delays", self.random_delays, Duration::ZERO..=DAY),
            ("log_grace_period", self.log_grace_period, Duration::ZERO..=LONGEST_WAIT),
            (
                "maintenance_period",
                self.maintenance_period,
                Duration::from_millis(1)..=LONGEST_WAIT,
            ),
        ];
        for (name, timeout, allowed) in timeouts {
            if !allowed.contains(&timeout) {
                return Err(error!(InvalidInput, "{name} is {timeout:?}, outside {allowed:?}"));
            }
        }
        if self.compaction_threshold < 2 {
            return Err(error!(InvalidInput, "compaction_threshold must be at least 2"));
        }
        self.iterators.validate()?;
        self.advertised_host.as_deref().map_or(Ok(()), validate_host)?;
        require_some("split_size", self.split_size)?;
        require_some("memtable_size", self.memtable_size as u64)?;
        require_some("memtable_budget", self.memtable_budget() as u64)?;
        require_some("log_size", self.log_size)?;
        require_some("max_logs", self.max_logs as u64)?;
        require_some("event_capacity", self.event_capacity as u64)
    }

    pub(crate) fn memtable_budget(&self) -> usize {
        self.memtable_budget.unwrap_or(self.memtable_size.saturating_mul(4).max(64 << 20))
    }

    /// ZooKeeper's tick: two seconds for the default session timeout, as in a real ensemble.
    pub(crate) fn zookeeper_tick(&self) -> Duration {
        self.session_timeout / 15
    }

    /// How often to look for what a watch or a notification should have reported already.
    pub(crate) fn backstop_period(&self) -> Duration {
        self.session_timeout / 3
    }
}

fn validate_host(host: &str) -> Result<()> {
    let is_label = |label: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        (1..=63).contains(&label.len()) && label.bytes().all(is_allowed)
    };
    let is_valid = match host.parse::<IpAddr>() {
        Ok(ip) => !ip.is_unspecified(),
        Err(_) => {
            host.len() <= 253 && host.strip_suffix('.').unwrap_or(host).split('.').all(is_label)
        }
    };
    is_valid.then_some(()).ok_or_else(|| {
        error!(InvalidInput, "cannot advertise {host:?}; name a host or an IP address that clients can reach, without a port")
    })
}

pub(crate) fn require_some(name: &str, count: u64) -> Result<()> {
    if count == 0 { Err(error!(InvalidInput, "{name} must be at least 1")) } else { Ok(()) }
}
