//! The flags for Accumulo's clients.

use std::fmt;
use std::net::IpAddr;

use minicluster::AccumuloOptions;
use serde::Serialize;

use super::property;

const INSTANCE: &str = "minicluster";
const PASSWORD: &str = "secret";

#[derive(clap::Args)]
#[command(next_help_heading = "Accumulo", about = None, long_about = None)]
pub(super) struct Accumulo {
    /// Also serves Accumulo 2.1's clients, which find the servers through ZooKeeper's port. The flags below imply it
    #[arg(long)]
    accumulo: bool,
    /// The instance's name [default: minicluster]
    #[arg(long, value_name = "NAME")]
    accumulo_instance: Option<String>,
    /// The password that the user root is created with. An existing --dir keeps its own [default: secret]
    #[arg(long, value_name = "PASSWORD", allow_hyphen_values = true)]
    accumulo_password: Option<String>,
    /// Sets a property of a server's accumulo.properties, such as table.split.threshold
    #[arg(long, value_name = "NAME=VALUE", value_parser = property)]
    accumulo_property: Vec<(String, String)>,
    /// Gives Accumulo's ports from this one on: tablet servers first, then managers, then scan servers
    #[arg(long, value_name = "FIRST")]
    accumulo_ports: Option<u16>,
    /// The port that iterator hosts connect to [default: 7072, or a free one if that is taken]
    #[arg(long, value_name = "P")]
    pub(super) iterator_port: Option<u16>,
}

/// What Accumulo's clients and an iterator host need, besides ZooKeeper's address.
#[derive(Serialize)]
pub(super) struct Access {
    instance: String,
    user: &'static str,
    password: String,
    iterators: String,
}

impl Accumulo {
    /// Returns nothing unless Accumulo's clients are to be served.
    pub(super) fn options(&self, ip: IpAddr) -> Option<AccumuloOptions> {
        let is_wanted = self.accumulo
            || self.accumulo_instance.is_some()
            || self.accumulo_password.is_some()
            || !self.accumulo_property.is_empty()
            || self.accumulo_ports.or(self.iterator_port).is_some();
        let options =
            AccumuloOptions::new(ip).instance(self.instance()).root_password(self.password());
        let options = options.first_port(self.accumulo_ports.unwrap_or(0));
        let properties = self.accumulo_property.iter();
        is_wanted.then(|| {
            properties.fold(options, |options, (name, value)| options.property(name, value))
        })
    }

    pub(super) fn access(&self, iterators: String) -> Access {
        Access {
            instance: self.instance().into(),
            user: "root",
            password: self.password().into(),
            iterators,
        }
    }

    fn instance(&self) -> &str {
        self.accumulo_instance.as_deref().unwrap_or(INSTANCE)
    }

    fn password(&self) -> &str {
        self.accumulo_password.as_deref().unwrap_or(PASSWORD)
    }
}

impl Access {
    /// It leaves out a password that the user has chosen.
    pub(super) fn describe(&self, zookeeper: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let password = if self.password == PASSWORD { PASSWORD } else { "PASSWORD" };
        writeln!(f, "\nAccumulo's clients connect with")?;
        writeln!(
            f,
            r#"  Accumulo.newClient().to("{}", "{zookeeper}").as("{}", "{password}").build()"#,
            self.instance, self.user
        )?;
        writeln!(f, "and for your own iterators, run")?;
        writeln!(f, "  java minicluster.accumulo.IteratorHost {}", self.iterators)
    }
}
