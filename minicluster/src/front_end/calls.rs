//! Calls from outside clients, which cross the cluster's links and traps like any other.

use crate::node::{Call, InjectedFault, Node, Party, Point, Site};
use crate::schema::{NodeId, TableId};

/// The way between a node and all outside clients, which are one party on the cluster's network.
pub(super) struct OutsideLink {
    pub(super) node: Node,
    pub(super) clients: NodeId,
}

impl OutsideLink {
    /// Takes a call to the node, runs `serve`, and takes the reply back. TCP waits a partition out.
    pub(super) async fn carry<T>(
        &self,
        call: Call,
        table: Option<TableId>,
        serve: impl Future<Output = T>,
    ) -> Result<T, InjectedFault> {
        let (node, world) = (&self.node, self.node.world());
        let [clients, me] = [self.clients, node.id()].map(Party::Node);
        let site = Site { peer: Some(node.id()), table, ..Site::of(self.clients) };
        world.deliver(clients, me).await;
        node.passes(Point::Request(call), site).await?;
        let reply = serve.await;
        node.passes(Point::Reply(call), site).await?;
        world.deliver(me, clients).await;
        Ok(reply)
    }
}
