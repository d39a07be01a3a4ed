//! Setting traps: at a breakpoint, for a message, or on the disk.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Machines, MiniCluster};
use crate::config::LONGEST_WAIT;
use crate::node::{Action, Breakpoint, Call, DiskOp, InjectedFault, Point, Rule, Trap};
use crate::schema::{NodeId, TableId, layout};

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
    /// let _lost = cluster.intercept(Call::ConditionalWrite).table(seats.id()).lose_reply();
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

    /// Prepares a fault for the next call that a node makes to the filesystem about this kind of file.
    ///
    /// ```
    /// use minicluster::{FileKind, MiniCluster};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> minicluster::Result<()> {
    /// let cluster = MiniCluster::builder().start().await?;
    /// let users = cluster.client().create_table("users").await?;
    /// users.put("ada", "info", "city", "London").await?;
    ///
    /// let full = cluster.disk(FileKind::Sorted).always().full();
    /// assert!(users.flush().await.unwrap_err().to_string().contains("the disk is full"));
    /// full.release();
    /// users.flush().await?;
    /// # cluster.shutdown().await
    /// # }
    /// ```
    pub fn disk(&self, files: FileKind) -> DiskTrap<'_> {
        let directory = match files {
            FileKind::Log => layout::LOGS,
            FileKind::Sorted => layout::TABLES,
            FileKind::Any => "/",
        };
        DiskTrap {
            cluster: self,
            rule: Rule { path_prefix: Some(directory.into()), ..Rule::default() },
        }
    }
}

impl Machines {
    pub(super) fn arm(&self, point: Point, rule: Rule, action: Action) -> Trap {
        let flaw = self.find_flaw(point, &rule);
        Trap::arm(self.world.clone(), point, rule, action, flaw)
    }
}

/// Which files a [disk fault](MiniCluster::disk) is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum FileKind {
    /// Write-ahead logs.
    Log,
    /// Tables' sorted files.
    Sorted,
    /// All, even those of imports and of your own nodes.
    Any,
}

/// The choices that all kinds of trap offer.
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

        /// Makes all the choices at once. A disk trap keeps the directory of its files.
        pub(crate) fn matching(self, rule: Rule) -> Self {
            let path_prefix = self.rule.path_prefix.or(rule.path_prefix);
            Self { rule: Rule { path_prefix, ..rule }, ..self }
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

    /// Only in a write that changes this row. It suits the three breakpoints around the log's append and sync.
    pub fn row(mut self, row: impl AsRef<[u8]>) -> Self {
        self.rule.row = Some(Bytes::copy_from_slice(row.as_ref()));
        self
    }

    common_filters!();

    /// Changes nothing, and only counts the pass. Another trap can take the same pass.
    pub fn observe(self) -> Trap {
        self.arm(Action::Observe)
    }

    /// Holds the task there until the trap is released. The rest of its node runs on.
    pub fn hold(self) -> Trap {
        self.arm(Action::Hold)
    }

    /// Holds the task there for this long.
    pub fn delay(self, delay: Duration) -> Trap {
        self.arm(Action::Delay(delay.min(LONGEST_WAIT)))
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
        self.arm(Action::Inject(InjectedFault::Fail))
    }

    fn arm(self, action: Action) -> Trap {
        self.cluster.machines.arm(Point::Breakpoint(self.breakpoint), self.rule, action)
    }
}

/// A trap for a [request](MiniCluster::intercept) or its reply, until an action arms it.
///
/// The sender of a lost RPC waits until its attempt times out. One to ZooKeeper fails at once, with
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
    pub fn path_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.rule.path_prefix = Some(prefix.into());
        self
    }

    /// Only requests that get or change this row. Of a batch, the trap takes the whole request.
    pub fn row(mut self, row: impl AsRef<[u8]>) -> Self {
        self.rule.row = Some(Bytes::copy_from_slice(row.as_ref()));
        self
    }

    common_filters!();

    /// Changes nothing, and only counts the request when it arrives. Another trap can take the same request.
    pub fn observe(self) -> Trap {
        self.arm(Point::Request, Action::Observe)
    }

    /// Loses the request, which then has no effect.
    pub fn lose_request(self) -> Trap {
        self.arm(Point::Request, Action::Inject(InjectedFault::Drop))
    }

    /// Lets the request take effect, and loses its reply.
    pub fn lose_reply(self) -> Trap {
        self.arm(Point::Reply, Action::Inject(InjectedFault::Drop))
    }

    /// Refuses the request as soon as its target runs, as if nobody were listening. It has no effect. A client of HBase
    /// only sees its connection close, so it cannot know that the request had no effect.
    pub fn fail(self) -> Trap {
        self.arm(Point::Request, Action::Inject(InjectedFault::Fail))
    }

    /// Keeps the request on its way for this long.
    pub fn delay(self, delay: Duration) -> Trap {
        self.arm(Point::Request, Action::Delay(delay.min(LONGEST_WAIT)))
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
        self.cluster.machines.arm(point(self.call), self.rule, action)
    }
}

/// A [fault of the disk](MiniCluster::disk), until an action arms it.
#[derive(Debug)]
#[must_use = "choose an action to arm the trap"]
pub struct DiskTrap<'a> {
    cluster: &'a MiniCluster,
    rule: Rule,
}

impl DiskTrap<'_> {
    /// Only this node's calls.
    pub fn on(mut self, node: NodeId) -> Self {
        self.rule.node = Some(node);
        self
    }

    /// Only these calls.
    pub fn only(mut self, ops: impl IntoIterator<Item = DiskOp>) -> Self {
        self.rule.disk_ops = Some(ops.into_iter().collect());
        self
    }

    common_filters!();

    /// Changes nothing, and only counts the call. Another trap can take the same call.
    pub fn observe(self) -> Trap {
        self.arm(Action::Observe)
    }

    /// Fails the call with an I/O error. An append writes half its bytes first.
    pub fn fail(self) -> Trap {
        self.arm(Action::Inject(InjectedFault::Fail))
    }

    /// Refuses to create or append, for lack of space.
    pub fn full(mut self) -> Trap {
        self.rule.disk_ops.get_or_insert(vec![DiskOp::Create, DiskOp::Append]);
        self.arm(Action::Inject(InjectedFault::NoSpace))
    }

    /// Holds the call until the trap is released. The rest of its node runs on.
    pub fn stall(self) -> Trap {
        self.arm(Action::Hold)
    }

    /// Flips one bit of what a read returns, and leaves the file sound. With
    /// [`only`](Self::only)`([DiskOp::Append])`, flips one of what is written, for good.
    pub fn corrupt(mut self) -> Trap {
        let ops = self.rule.disk_ops.get_or_insert(vec![DiskOp::Read]);
        ops.retain(|op| matches!(op, DiskOp::Read | DiskOp::Append));
        self.arm(Action::Inject(InjectedFault::FlipBit))
    }

    fn arm(self, action: Action) -> Trap {
        self.cluster.machines.arm(Point::Disk, self.rule, action)
    }
}
