//! `minicluster up`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use minicluster::{Builder, ErrorKind, MiniCluster, Result};
use serde::Serialize;

use crate::argument;
use crate::output::{self, Failure, Outcome, Output};

pub(crate) const GATEWAY_PORT: u16 = 7070;
const ZOOKEEPER_PORT: u16 = 2181;
const MONITOR_PORT: u16 = 7071;

/// Starts a cluster, and runs it until Ctrl-C or SIGTERM
#[derive(clap::Args)]
#[command(after_help = "Examples:
  minicluster up
  minicluster up --dir data
  minicluster up --hbase --scanner-lease 5s
  minicluster up --servers 5 --session-timeout 5s
  minicluster up --port 0 --json

Port 0 picks a free one.")]
pub(crate) struct Args {
    /// Keep the data in this directory, and go on from what it holds [default: a temporary one]
    #[arg(long, value_name = "D")]
    dir: Option<PathBuf>,
    /// How many tablet servers to start
    #[arg(long, value_name = "N", default_value_t = 3)]
    servers: usize,
    /// How many scan servers
    #[arg(long, value_name = "N", default_value_t = 1)]
    scan_servers: usize,
    /// How many managers; all but one stand by
    #[arg(long, value_name = "N", default_value_t = 2)]
    managers: usize,
    /// The gateway's port, which commands and `Client::connect` use
    #[arg(long, value_name = "P", default_value_t = GATEWAY_PORT)]
    port: u16,
    /// ZooKeeper's port [default: 2181, or a free one if that is taken]
    #[arg(long, value_name = "P")]
    zk_port: Option<u16>,
    /// The monitor's port [default: 7071, or a free one if that is taken]
    #[arg(long, value_name = "P")]
    monitor_port: Option<u16>,
    /// Also serves HBase's clients, which find the servers through ZooKeeper's port
    #[arg(long)]
    hbase: bool,
    /// The address to listen on. Nobody is authenticated, so think before you widen it
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// How long a node may be silent before it loses its lock [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    session_timeout: Option<Duration>,
    /// How long a server keeps a scanner that gets no request [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration)]
    scanner_lease: Option<Duration>,
}

pub(crate) async fn run(args: Args, is_json: bool) -> Outcome {
    if !args.bind.is_loopback() {
        output::note(format_args!(
            "warning: there is no authentication. Whoever can reach {} can read, change and delete all data.",
            args.bind
        ));
    }
    let interrupted = interrupted()?;
    tokio::pin!(interrupted);
    let cluster = tokio::select! {
        biased;
        () = &mut interrupted => return Ok(()),
        started = args.builder().start() => started.map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => Failure::usage(error),
            _ => error.into(),
        })?,
    };
    let (addresses, mut out) = (args.open_ports(&cluster)?, Output::new(is_json));
    // The cluster goes on even if nobody reads this.
    _ = out.print(&addresses, &addresses).and(out.flush());
    interrupted.await;
    Ok(cluster.shutdown().await?)
}

impl Args {
    fn builder(&self) -> Builder {
        let builder = MiniCluster::builder()
            .tablet_servers(self.servers)
            .scan_servers(self.scan_servers)
            .managers(self.managers);
        let builder = if self.hbase { builder.hbase(self.bind) } else { builder };
        let builder = self.dir.iter().fold(builder, Builder::directory);
        let builder = self.session_timeout.into_iter().fold(builder, Builder::session_timeout);
        self.scanner_lease.into_iter().fold(builder, Builder::scanner_lease)
    }

    fn open_ports(&self, cluster: &MiniCluster) -> Result<Addresses> {
        Ok(Addresses {
            has_hbase: self.hbase,
            // No other port will do for this one: commands would reach whoever has taken it.
            grpc: cluster.serve_gateway((self.bind, self.port))?,
            zookeeper: self
                .open(self.zk_port, ZOOKEEPER_PORT, |address| cluster.serve_zookeeper(address))?,
            monitor: self
                .open(self.monitor_port, MONITOR_PORT, |address| cluster.serve_monitor(address))?,
        })
    }

    /// Serves on the `chosen` port. Without one, on the `usual` one or failing that on any.
    fn open(
        &self,
        chosen: Option<u16>,
        usual: u16,
        serve: impl Fn(SocketAddr) -> Result<SocketAddr>,
    ) -> Result<SocketAddr> {
        let serve = |port| serve((self.bind, port).into());
        chosen.map_or_else(|| serve(usual).or_else(|_| serve(0)), serve)
    }
}

#[derive(Serialize)]
struct Addresses {
    grpc: SocketAddr,
    zookeeper: SocketAddr,
    monitor: SocketAddr,
    #[serde(skip)]
    has_hbase: bool,
}

impl fmt::Display for Addresses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "minicluster is up. Ctrl-C stops it.\n")?;
        writeln!(f, "  gateway    {}", self.grpc)?;
        writeln!(f, "  zookeeper  {}", self.zookeeper)?;
        writeln!(f, "  monitor    http://{}", self.monitor)?;
        if self.has_hbase {
            writeln!(f, "\nHBase's clients need hbase.zookeeper.quorum={}", self.zookeeper)?;
        }
        writeln!(f, "\nTry these in another terminal:\n")?;
        if self.grpc != (Ipv4Addr::LOCALHOST, GATEWAY_PORT).into() {
            writeln!(f, "  export MINICLUSTER_ADDR={}", self.grpc)?;
        }
        // As it was called, since `cargo run` leaves it off the search path.
        let program = std::env::args_os().next().unwrap_or("minicluster".into());
        let commands = [
            "create-table users --splits m",
            "put users ada info city London",
            "kill tserver-0",
            "scan users",
            "status",
            "shell",
        ];
        commands.iter().try_for_each(|command| writeln!(f, "  {} {command}", program.display()))
    }
}

/// Resolves at the first Ctrl-C or SIGTERM after this call.
#[cfg(unix)]
fn interrupted() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            biased;
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn interrupted() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
