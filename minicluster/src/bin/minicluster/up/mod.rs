//! `minicluster up`.

mod accumulo;
pub(crate) mod settings;
mod stop;
mod thrift;

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use minicluster::{Builder, ErrorKind, HBaseOptions, MiniCluster, Result};
use serde::Serialize;

use self::accumulo::{Access, Accumulo};
use self::settings::Settings;
use self::thrift::Thrift;
use crate::output::{self, Failure, Outcome, Output};

pub(crate) const GATEWAY_PORT: u16 = 7070;
const ZOOKEEPER_PORT: u16 = 2181;
const MONITOR_PORT: u16 = 7071;
const ITERATOR_PORT: u16 = 7072;
const ZNODE_PARENT: &str = "/hbase";

/// Starts a cluster, and runs it until Ctrl-C, SIGTERM, SIGHUP or SIGQUIT
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "Examples:
  minicluster up
  minicluster up --dir data
  minicluster up --hbase --scanner-lease 5s
  minicluster up --thrift-port 9090
  minicluster up --accumulo --scan-servers 1
  minicluster up --servers 5 --session-timeout 5s
  minicluster up --hbase --timeouts short --port 0 --json --exit-with-stdin
  minicluster up --bind 0.0.0.0 --advertise localhost --hbase-ports 16020

Port 0 picks a free one. A DURATION is like 500ms, 30s or 2m; a bare number is seconds.
Of a flag that is given twice, the later one counts."
)]
pub(crate) struct Args {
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
    /// The host that clients are told, if they do not reach the cluster at the address of --bind
    #[arg(long, value_name = "HOST")]
    advertise: Option<String>,
    /// Gives HBase's ports from this one on: tablet servers first, then managers. Implies --hbase
    #[arg(long, value_name = "FIRST")]
    hbase_ports: Option<u16>,
    /// What HBase's clients have as zookeeper.znode.parent [default: /hbase]. Implies --hbase
    #[arg(long, value_name = "PATH")]
    znode_parent: Option<String>,
    /// Sets a property of a server's hbase-site.xml, such as hbase.server.keyvalue.maxsize. Implies --hbase
    #[arg(long, value_name = "NAME=VALUE", value_parser = property)]
    hbase_property: Vec<(String, String)>,
    /// Lets HBase's bulk loads read only beneath this directory [default: anywhere on a loopback address, and
    /// otherwise nowhere]. Implies --hbase
    #[arg(long, value_name = "DIR")]
    bulk_load_dir: Option<PathBuf>,
    /// Also stops when standard input ends, as it does when the process that holds the pipe dies
    #[arg(long)]
    exit_with_stdin: bool,
    #[command(flatten)]
    thrift: Thrift,
    #[command(flatten)]
    accumulo: Accumulo,
    #[command(flatten)]
    settings: Settings,
}

fn property(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("it has no '='")
}

pub(crate) async fn run(args: Args, is_json: bool) -> Outcome {
    if !args.bind.is_loopback() {
        output::note(format_args!(
            "warning: there is no authentication. Whoever can reach {} can read, change and delete all data.",
            args.bind
        ));
    }
    let interrupted = stop::requested(args.exit_with_stdin)?;
    tokio::pin!(interrupted);
    let cluster = tokio::select! {
        biased;
        () = &mut interrupted => {
            let or_input = if args.exit_with_stdin { ", or its standard input ended," } else { "" };
            output::note(format_args!("the cluster was told to stop{or_input} before it had started"));
            return Ok(());
        }
        started = args.builder().start() => started.map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => Failure::usage(error),
            _ => error.into(),
        })?,
    };
    let (addresses, mut out) = (args.open_ports(&cluster).await?, Output::new(is_json));
    // The cluster goes on even if nobody reads this.
    _ = out.print(&addresses, &addresses).and(out.flush());
    interrupted.await;
    Ok(cluster.shutdown().await?)
}

impl Args {
    fn has_hbase(&self) -> bool {
        self.hbase
            || self.hbase_ports.is_some()
            || self.znode_parent.is_some()
            || !self.hbase_property.is_empty()
            || self.bulk_load_dir.is_some()
            || self.thrift.port().is_some()
    }

    fn builder(&self) -> Builder {
        let hbase = self
            .hbase_ports
            .into_iter()
            .fold(HBaseOptions::new(self.bind), HBaseOptions::first_port);
        let hbase = self.znode_parent.iter().fold(hbase, HBaseOptions::znode_parent);
        let hbase = self.bulk_load_dir.iter().fold(hbase, HBaseOptions::bulk_load_directory);
        let hbase = self
            .hbase_property
            .iter()
            .fold(hbase, |hbase, (name, value)| hbase.property(name, value));
        let builder = self.advertise.iter().fold(self.settings.builder(), Builder::advertise);
        let builder = self.accumulo.options(self.bind).into_iter().fold(builder, Builder::accumulo);
        if self.has_hbase() { builder.hbase_with(hbase) } else { builder }
    }

    /// Where clients reach a port that is bound to `address`.
    fn advertised(&self, address: SocketAddr) -> String {
        match (&self.advertise, address.port()) {
            (None, _) => address.to_string(),
            (Some(host), port) if host.contains(':') => format!("[{host}]:{port}"),
            (Some(host), port) => format!("{host}:{port}"),
        }
    }

    async fn open_ports(&self, cluster: &MiniCluster) -> Result<Addresses> {
        // No other port will do for this one: commands would reach whoever has taken it.
        let grpc = cluster.serve_gateway((self.bind, self.port))?;
        let zookeeper =
            self.open(self.zk_port, ZOOKEEPER_PORT, |at| cluster.serve_zookeeper(at))?;
        let monitor = self.open(self.monitor_port, MONITOR_PORT, |at| cluster.serve_monitor(at))?;
        let [grpc, zookeeper, monitor] = [grpc, zookeeper, monitor].map(|it| self.advertised(it));
        let thrift = match self.thrift.port() {
            Some(port) => {
                Some(cluster.serve_thrift((self.bind, port), self.thrift.options()).await?)
            }
            None => None,
        };
        let thrift = thrift.map(|address| self.advertised(address));
        let serve_iterators = |at| cluster.serve_accumulo_iterators(at);
        let iterators = self
            .accumulo
            .options(self.bind)
            .map(|_| self.open(self.accumulo.iterator_port, ITERATOR_PORT, serve_iterators));
        let accumulo =
            iterators.transpose()?.map(|address| self.accumulo.access(self.advertised(address)));
        let parent = || self.znode_parent.as_deref().unwrap_or(ZNODE_PARENT).into();
        Ok(Addresses {
            grpc,
            zookeeper,
            monitor,
            thrift,
            znode_parent: self.has_hbase().then(parent),
            accumulo,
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
    grpc: String,
    zookeeper: String,
    monitor: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    thrift: Option<String>,
    /// Present if HBase's clients are served.
    #[serde(skip_serializing_if = "Option::is_none")]
    znode_parent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accumulo: Option<Access>,
}

impl fmt::Display for Addresses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "minicluster is up. Ctrl-C stops it.\n")?;
        writeln!(f, "  gateway    {}", self.grpc)?;
        writeln!(f, "  zookeeper  {}", self.zookeeper)?;
        writeln!(f, "  monitor    http://{}", self.monitor)?;
        self.thrift.iter().try_for_each(|address| writeln!(f, "  thrift     {address}"))?;
        if self.znode_parent.is_some() {
            writeln!(f, "\nHBase's clients need hbase.zookeeper.quorum={}", self.zookeeper)?;
        }
        if let Some(parent) = self.znode_parent.as_ref().filter(|parent| *parent != ZNODE_PARENT) {
            writeln!(f, "and zookeeper.znode.parent={parent}")?;
        }
        self.accumulo.iter().try_for_each(|access| access.describe(&self.zookeeper, f))?;
        writeln!(f, "\nTry these in another terminal:\n")?;
        if self.grpc != format!("{}:{GATEWAY_PORT}", Ipv4Addr::LOCALHOST) {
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
