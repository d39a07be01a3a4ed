//! Calls from a front end's clients, which cross the cluster's links and traps like any other.

use crate::node::{Call, InjectedFault, Node, Party, Point, Subject};
use crate::schema::NodeId;

/// The way between a node and a client. All clients in other processes are one party on the cluster's network.
pub(super) struct Link {
    pub(super) node: Node,
    pub(super) client: NodeId,
}

impl Link {
    /// Takes a call to the node, runs `serve`, and takes the reply back. TCP waits a partition out.
    pub(super) async fn carry<T>(
        &self,
        call: Call,
        subject: Subject,
        serve: impl Future<Output = T>,
    ) -> Result<T, InjectedFault> {
        let (node, site) = (&self.node, subject.site(self.client, self.node.id()));
        self.arrive().await;
        node.passes(Point::Request(call), site).await?;
        let reply = serve.await;
        node.passes(Point::Reply(call), site).await?;
        self.depart().await;
        Ok(reply)
    }

    /// Takes a message to the node, past no trap.
    pub(super) async fn arrive(&self) {
        self.node.world().deliver(Party::Node(self.client), Party::Node(self.node.id())).await;
    }

    /// Takes a message to the client, past no trap.
    pub(super) async fn depart(&self) {
        self.node.world().deliver(Party::Node(self.node.id()), Party::Node(self.client)).await;
    }
}
