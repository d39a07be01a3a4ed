//! Setting traps: at a breakpoint, or for a message.

use super::MiniCluster;
use crate::node::{Action, Breakpoint, Call, Point, Rule, Trap};
use crate::schema::{NodeId, TableId};

impl MiniCluster {
    /// Prepares a trap for the next node that reaches `breakpoint`.
    ///
    /// ```
    /// use minicluster::{Breakpoint, MiniCluster};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().tablet_servers(2).start().await?;
    /// let users = cluster.client().create_table("users").await?;
    /// users.put("ada", "info", "city", "London").await?;
    ///
    /// let crash = cluster.at(Breakpoint::BeforeFlushCommit).table(users.id()).kill();
    /// users.flush().await?; // the other server recovers the tablet
    /// assert_eq!(crash.hits(), 1);
    /// assert_eq!(users.get("ada", "info", "city").await?.unwrap(), "London");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn at(&self, breakpoint: Breakpoint) -> BreakpointTrap<'_> {
        BreakpointTrap { cluster: self, breakpoint, rule: Rule::default() }
    }

    /// Prepares a trap for the next request of this kind.
    ///
    /// ```
    /// use minicluster::{Call, Condition, ErrorKind, MiniCluster, Mutation};
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().start().await?;
    /// let seats = cluster.client().create_table("seats").await?;
    ///
    /// let _lost = cluster.intercept(Call::ConditionalWrite).table(seats.id()).drop_reply();
    /// let book = Mutation::new("1A").put("seat", "owner", "ada");
    /// let outcome = seats.mutate_if([Condition::absent("seat", "owner")], book).await;
    ///
    /// assert_eq!(outcome.unwrap_err().kind(), ErrorKind::UnknownOutcome);
    /// assert_eq!(seats.get("1A", "seat", "owner").await?.unwrap(), "ada");
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn intercept(&self, call: Call) -> CallTrap<'_> {
        CallTrap { cluster: self, call, rule: Rule::default() }
    }
}

/// The choices that both kinds of trap offer.
macro_rules! common_filters {
    () => {
        /// Only when it is about this table.
        pub fn table(mut self, table: TableId) -> Self {
            self.rule.table = Some(table);
            self
        }

        /// Lets this many pass first.
        pub fn skip(mut self, count: usize) -> Self {
            self.rule.skip = count;
            self
        }

        /// Takes this many, and not just one.
        pub fn times(mut self, count: usize) -> Self {
            self.rule.times = count;
            self
        }

        /// Takes all, until the trap is dropped.
        pub fn always(self) -> Self {
            self.times(usize::MAX)
        }
    };
}

/// A trap at a [breakpoint](MiniCluster::at), until an action arms it.
#[derive(Debug)]
#[must_use = "choose an action to arm the trap"]
pub struct BreakpointTrap<'a> {
    cluster: &'a MiniCluster,
    breakpoint: Breakpoint,
    rule: Rule,
}

impl BreakpointTrap<'_> {
    /// Only on this node.
    pub fn on(mut self, node: NodeId) -> Self {
        self.rule.node = Some(node);
        self
    }

    common_filters!();

    /// Holds the task there until the trap is released. The rest of its node runs on.
    pub fn hold(self) -> Trap {
        self.arm(Action::Hold)
    }

    /// Pauses the whole node there.
    pub fn pause(self) -> Trap {
        self.arm(Action::Pause)
    }

    /// Kills the node there.
    pub fn kill(self) -> Trap {
        self.arm(Action::Kill)
    }

    /// Fails the step there, with [`Injected`](crate::ErrorKind::Injected).
    pub fn fail(self) -> Trap {
        self.arm(Action::Fail)
    }

    fn arm(self, action: Action) -> Trap {
        Trap::arm(
            self.cluster.world().clone(),
            Point::Breakpoint(self.breakpoint),
            self.rule,
            action,
        )
    }
}

/// A trap for a [request](MiniCluster::intercept) or its reply, until an action arms it.
///
/// The sender of a dropped RPC waits until its attempt times out. One to ZooKeeper fails at once, with
/// a lost connection.
#[derive(Debug)]
#[must_use = "choose an action to arm the trap"]
pub struct CallTrap<'a> {
    cluster: &'a MiniCluster,
    call: Call,
    rule: Rule,
}

impl CallTrap<'_> {
    /// Only requests from this node or client.
    pub fn from(mut self, caller: NodeId) -> Self {
        self.rule.node = Some(caller);
        self
    }

    /// Only requests to this node.
    pub fn to(mut self, callee: NodeId) -> Self {
        self.rule.peer = Some(callee);
        self
    }

    /// Only requests to ZooKeeper that name a path with this prefix.
    pub fn path(mut self, prefix: impl Into<String>) -> Self {
        self.rule.path_prefix = Some(prefix.into());
        self
    }

    common_filters!();

    /// Loses the request, which then has no effect.
    pub fn drop_request(self) -> Trap {
        self.arm(Point::Request, Action::Fail)
    }

    /// Lets the request take effect, and loses its reply.
    pub fn drop_reply(self) -> Trap {
        self.arm(Point::Reply, Action::Fail)
    }

    /// Keeps the request on its way until the trap is released.
    pub fn hold_request(self) -> Trap {
        self.arm(Point::Request, Action::Hold)
    }

    /// Lets the request take effect, and keeps its reply on its way until the trap is released.
    pub fn hold_reply(self) -> Trap {
        self.arm(Point::Reply, Action::Hold)
    }

    fn arm(self, point: fn(Call) -> Point, action: Action) -> Trap {
        Trap::arm(self.cluster.world().clone(), point(self.call), self.rule, action)
    }
}
