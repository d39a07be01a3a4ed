//! The flags for the Thrift gateway.

use std::time::Duration;

use minicluster::ThriftOptions;

use crate::argument;

#[derive(clap::Args)]
#[command(next_help_heading = "Thrift gateway", about = None, long_about = None)]
pub(super) struct Thrift {
    /// Serves HBase's Thrift 1 interface, for happybase, on this port. HBase's is 9090. Implies --hbase
    #[arg(long, value_name = "P")]
    thrift_port: Option<u16>,
    /// Speaks the compact protocol, and not the binary one
    #[arg(long, requires = "thrift_port")]
    thrift_compact: bool,
    /// Uses the framed transport, and not the buffered one
    #[arg(long, requires = "thrift_port")]
    thrift_framed: bool,
    /// The largest frame that a client may send
    #[arg(long, value_name = "BYTES", default_value_t = 2 << 20, requires = "thrift_framed")]
    thrift_max_frame: usize,
    /// How long a connection may be idle before it is closed [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = argument::duration, requires = "thrift_port")]
    thrift_idle_timeout: Option<Duration>,
}

impl Thrift {
    pub(super) fn port(&self) -> Option<u16> {
        self.thrift_port
    }

    pub(super) fn options(&self) -> ThriftOptions {
        let options = ThriftOptions::default();
        let options = if self.thrift_compact { options.compact() } else { options };
        let options =
            if self.thrift_framed { options.framed(self.thrift_max_frame) } else { options };
        self.thrift_idle_timeout.into_iter().fold(options, ThriftOptions::idle_timeout)
    }
}
