//! The `zk-emulator` command.

mod control;

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, value_parser};
use zk_emulator::{Config, Server};

const EXAMPLES: &str = "\
Examples:
  zk-emulator                      serve on 127.0.0.1:2181 until interrupted
  zk-emulator --port 0 --control   serve on a free port, and take hooks from standard input";

/// An in-memory ZooKeeper 3.8 for tests.
///
/// Its first line of output is `listening on ADDRESS`.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "P", default_value_t = 2181)]
    port: u16,
    /// The address to listen on. Any client that reaches it can connect
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// ZooKeeper's tickTime. Session timeouts are brought to between 2 and 20 ticks
    #[arg(long, value_name = "MS", default_value_t = 2000, value_parser = value_parser!(u64).range(1..=86_400_000))]
    tick_ms: u64,
    /// The time between sweeps for empty containers and expired TTL nodes
    #[arg(long, value_name = "MS", default_value_t = 60_000, value_parser = value_parser!(u64).range(1..=86_400_000))]
    sweep_ms: u64,
    /// ZooKeeper's jute.maxbuffer: a larger request closes its connection
    #[arg(long, value_name = "N", default_value_t = 0xf_ffff, value_parser = value_parser!(u32).range(64..=1 << 30))]
    max_frame_bytes: u32,
    /// Take hooks from standard input, one a line (try `help`), and exit when it ends
    #[arg(long)]
    control: bool,
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(arguments: &Arguments) -> io::Result<()> {
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).init();
    let config = Config::default()
        .tick(Duration::from_millis(arguments.tick_ms))
        .sweep_period(Duration::from_millis(arguments.sweep_ms))
        .max_frame_bytes(arguments.max_frame_bytes as usize);
    let server = Server::start_on(config, (arguments.bind, arguments.port))?;
    writeln!(io::stdout(), "listening on {}", server.address())?;
    if arguments.control {
        return control::obey(&server, io::stdin().lock(), &mut io::stdout());
    }
    // Nothing is stored, so a signal can simply end the process.
    loop {
        std::thread::park();
    }
}
