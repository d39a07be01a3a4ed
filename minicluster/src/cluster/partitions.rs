//! Cutting, slowing and healing the network.

use std::fmt::Display;
use std::time::Duration;

use super::MiniCluster;
use crate::config::LONGEST_WAIT;
use crate::error::{Result, error, listed};
use crate::node::{EventKind, LinkFault, Party};
use crate::schema::{NodeId, NodeKind};

impl MiniCluster {
    /// Loses every message between `a` and `b`, until they are [healed](Self::heal). Each is the name or
    /// id of a node or a [client](crate::Client::id), or `"zookeeper"`, or `"everyone"`.
    ///
    /// An RPC then waits for its timeout, and a call to ZooKeeper fails at once. Watch events arrive after
    /// the healing. The filesystem stays within reach. Outside clients that are cut off from ZooKeeper lose
    /// their connections to its port, and cannot open new ones.
    ///
    /// ```
    /// # use minicluster::{MiniCluster, NodeState};
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
    /// let users = cluster.client().create_table("users").await?;
    /// let server = cluster.server_for("users", "ada").await?;
    ///
    /// cluster.partition(server.id(), "everyone")?;
    /// users.put("ada", "info", "city", "London").await?; // once its session has expired
    /// assert_ne!(cluster.server_for("users", "ada").await?.id(), server.id());
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn partition(&self, a: impl Display, b: impl Display) -> Result<()> {
        self.set_link(a, b, Some(LinkFault::Cut), true)
    }

    /// Like [`partition`](Self::partition), for the messages of `from` alone: its requests to `to`, and its
    /// replies to those of `to`.
    pub fn partition_one_way(&self, from: impl Display, to: impl Display) -> Result<()> {
        self.set_link(from, to, Some(LinkFault::Cut), false)
    }

    /// Has every message between `a` and `b` take this long, until they are [healed](Self::heal).
    pub fn delay(&self, a: impl Display, b: impl Display, delay: Duration) -> Result<()> {
        self.set_link(a, b, Some(LinkFault::Slow(delay.min(LONGEST_WAIT))), true)
    }

    /// Ends the partitions and delays that were set between these two names, in both directions. Healing
    /// a name and `"everyone"` ends all that name it.
    pub fn heal(&self, a: impl Display, b: impl Display) -> Result<()> {
        self.set_link(a, b, None, true)
    }

    fn set_link(
        &self,
        a: impl Display,
        b: impl Display,
        fault: Option<LinkFault>,
        is_mutual: bool,
    ) -> Result<()> {
        let (a, b) = (self.party(a)?, self.party(b)?);
        if a == b && a != Party::Everyone {
            return Err(error!(InvalidInput, "{a} has no link to itself"));
        }
        let is = |party, name| name == Party::Everyone || party == name;
        self.world().links.change(|faults| match fault {
            Some(fault) => {
                for link in [(a, b)].into_iter().chain(is_mutual.then_some((b, a))) {
                    // A delay does not end a partition.
                    if faults.get(&link) != Some(&LinkFault::Cut) {
                        faults.insert(link, fault);
                    }
                }
            }
            None => faults
                .retain(|&(from, to), _| !(is(from, a) && is(to, b) || is(from, b) && is(to, a))),
        });
        let hook = match fault {
            Some(LinkFault::Cut) if is_mutual => format!("partition {a} and {b}"),
            Some(LinkFault::Cut) => format!("partition from {a} to {b}"),
            Some(LinkFault::Slow(delay)) => format!("delay {a} and {b} by {delay:?}"),
            None => format!("heal {a} and {b}"),
        };
        self.world().emit(self.machines.observer.node().id(), EventKind::Hooked { hook });
        Ok(())
    }

    pub(crate) fn party(&self, name: impl Display) -> Result<Party> {
        let name = name.to_string();
        let node = name.parse::<NodeId>().ok().filter(|id| id.kind() != NodeKind::Observer);
        let node = node.filter(|id| self.world().node(*id).is_some()).map(Party::Node);
        let others = [Party::ZooKeeper, Party::Everyone];
        node.or(others.into_iter().find(|party| party.to_string() == name)).ok_or_else(|| {
            let known = self.world().node_ids().into_iter();
            error!(
                InvalidInput,
                "{name:?} is neither a node or client of this cluster, nor zookeeper, nor everyone; the cluster has {}",
                listed(known.filter(|id| id.kind() != NodeKind::Observer))
            )
        })
    }
}
