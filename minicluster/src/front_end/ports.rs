//! Where a front end's nodes listen, and the host that its clients are told.

use std::collections::BTreeMap;
use std::net::IpAddr;

use parking_lot::Mutex;
use tokio::net::TcpListener;

use crate::error::{Result, error};
use crate::node::Node;
use crate::schema::NodeId;

pub(super) struct Ports {
    protocol: &'static str,
    ip: IpAddr,
    /// What clients are told.
    pub(super) host: String,
    /// With zero, each start of a node gets any free port.
    first: u16,
    /// How far above `first` each node's port is. Nodes count in the order of their first start.
    offsets: Mutex<BTreeMap<NodeId, usize>>,
}

impl Ports {
    pub(super) fn new(
        protocol: &'static str,
        ip: IpAddr,
        first: u16,
        observer: &Node,
    ) -> Result<Self> {
        let own = || (!ip.is_unspecified()).then(|| ip.to_string());
        let host = observer.config().advertised_host.clone().or_else(own).ok_or_else(|| {
            error!(
                InvalidInput,
                "{protocol}'s clients are told where servers listen, so {ip} will not do; name an address, or advertise a host"
            )
        })?;
        observer.bind(protocol, (ip, 0).into())?;
        Ok(Self { protocol, ip, host, first, offsets: Mutex::default() })
    }

    /// Opens the port of `node`, and returns it with its number.
    pub(super) fn open(&self, node: &Node) -> Result<(TcpListener, u16)> {
        let port = if self.first == 0 { 0 } else { self.fixed_port(node.id())? };
        let (listener, address) = node.bind(self.protocol, (self.ip, port).into())?;
        Ok((listener, address.port()))
    }

    fn fixed_port(&self, node: NodeId) -> Result<u16> {
        let mut offsets = self.offsets.lock();
        let next = offsets.len();
        let port = usize::from(self.first) + *offsets.entry(node).or_insert(next);
        port.try_into().map_err(|_| {
            error!(InvalidInput, "its {} port would be {port}, which is none", self.protocol)
        })
    }
}
