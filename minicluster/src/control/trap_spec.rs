//! A trap as a value, before it is armed.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::cluster::FileKind;
use crate::error::listed;
use crate::node::{Breakpoint, Call, DiskOp};
use crate::schema::{NodeId, json};

/// A trap to arm. It has exactly one of `at`, `call` and `disk`, and takes one pass unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct TrapSpec {
    /// The breakpoint to wait at.
    pub(super) at: Option<String>,
    /// The kind of request to intercept.
    pub(super) call: Option<String>,
    /// The kind of file whose calls to the filesystem to take.
    pub(super) disk: Option<FileKind>,
    pub(super) action: TrapAction,
    /// How long the action `delay` holds a pass.
    #[serde(rename = "delay_ms", with = "json::optional_millis", default)]
    #[cfg_attr(test, schemars(with = "Option<u64>"))]
    pub(super) delay: Option<Duration>,
    /// Only on this node. For a call, that is the node that is called.
    pub(super) on: Option<NodeId>,
    /// Only calls from this node or client. All of HBase's clients in other processes are `client-1`.
    pub(super) from: Option<NodeId>,
    /// Only when it is about the table that has this name now. The metadata table's is `!metadata`.
    pub(super) table: Option<String>,
    /// Only when it gets or changes this row.
    #[serde(with = "json::optional_row", default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<json::row::Row>"))]
    pub(super) row: Option<Bytes>,
    /// Only calls to ZooKeeper that name a path with this prefix.
    pub(super) path_prefix: Option<String>,
    /// Only these calls to the filesystem.
    pub(super) only: Option<Vec<DiskOp>>,
    /// How many passes to let through first.
    #[serde(default)]
    pub(super) skip: usize,
    /// How many passes to take.
    pub(super) times: Option<usize>,
    /// Takes every pass, until the trap is removed.
    #[serde(default)]
    pub(super) always: bool,
}

/// What a trap does with a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum TrapAction {
    /// At a breakpoint: holds the task until the trap is released. The rest of its node runs on.
    Hold,
    /// At a breakpoint: pauses the whole node.
    Pause,
    /// At a breakpoint: kills the node.
    Kill,
    /// At a breakpoint or for a call: holds the task or the request for a while.
    Delay,
    /// Fails the step, refuses the request, or gives an I/O error.
    Fail,
    /// For a call: loses the request, which then has no effect.
    LoseRequest,
    /// For a call: lets the request take effect, and loses its reply.
    LoseReply,
    /// For a call: holds the request until the trap is released.
    HoldRequest,
    /// For a call: lets the request take effect, and holds its reply until the trap is released.
    HoldReply,
    /// On the disk: refuses to create or append, for lack of space.
    Full,
    /// On the disk: holds the call until the trap is released.
    Stall,
    /// On the disk: flips a bit of what is read, or with `only` `append`, of what is written.
    Corrupt,
    /// Changes nothing, and only counts the pass. Another trap can take the same pass.
    Observe,
}

impl TrapSpec {
    /// A trap at a breakpoint, like [`MiniCluster::at`](crate::MiniCluster::at).
    pub fn at(breakpoint: Breakpoint, action: TrapAction) -> Self {
        Self { at: Some(breakpoint.to_string()), ..Self::new(action) }
    }

    /// A trap for a request, like [`MiniCluster::intercept`](crate::MiniCluster::intercept).
    pub fn call(call: Call, action: TrapAction) -> Self {
        Self { call: Some(call.to_string()), ..Self::new(action) }
    }

    /// A fault of the disk, like [`MiniCluster::disk`](crate::MiniCluster::disk).
    pub fn disk(files: FileKind, action: TrapAction) -> Self {
        Self { disk: Some(files), ..Self::new(action) }
    }

    fn new(action: TrapAction) -> Self {
        Self {
            at: None,
            call: None,
            disk: None,
            action,
            delay: None,
            on: None,
            from: None,
            table: None,
            row: None,
            path_prefix: None,
            only: None,
            skip: 0,
            times: None,
            always: false,
        }
    }

    /// How long [`TrapAction::Delay`] holds a pass.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// Only on this node. For a call, that is the node that is called.
    pub fn on(self, node: NodeId) -> Self {
        Self { on: Some(node), ..self }
    }

    /// Only calls from this node or client.
    pub fn from(self, caller: NodeId) -> Self {
        Self { from: Some(caller), ..self }
    }

    /// Only when it is about the table that has this name now. The metadata table's is `!metadata`.
    pub fn table(self, table: impl Into<String>) -> Self {
        Self { table: Some(table.into()), ..self }
    }

    /// Only when it gets or changes this row.
    pub fn row(self, row: impl AsRef<[u8]>) -> Self {
        Self { row: Some(Bytes::copy_from_slice(row.as_ref())), ..self }
    }

    /// Only calls to ZooKeeper that name a path with this prefix.
    pub fn path_prefix(self, prefix: impl Into<String>) -> Self {
        Self { path_prefix: Some(prefix.into()), ..self }
    }

    /// Only these calls to the filesystem.
    pub fn only(self, ops: impl IntoIterator<Item = DiskOp>) -> Self {
        Self { only: Some(ops.into_iter().collect()), ..self }
    }

    /// Lets this many pass first.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Takes this many, and not just one.
    pub fn times(self, times: usize) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Takes all, until the trap is removed.
    pub fn always(self) -> Self {
        Self { always: true, ..self }
    }
}

/// In the words of the `minicluster trap` command.
impl fmt::Display for TrapSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            ("at ", self.at.clone()),
            ("call ", self.call.clone()),
            ("disk ", self.disk.map(|files| <&str>::from(files).into())),
            ("", Some(<&str>::from(self.action).into())),
            ("--delay ", self.delay.map(|delay| format!("{delay:?}"))),
            ("--on ", self.on.map(String::from)),
            ("--from ", self.from.map(String::from)),
            ("--table ", self.table.clone()),
            ("--row ", self.row.as_ref().map(|row| row.escape_ascii().to_string())),
            ("--path-prefix ", self.path_prefix.clone()),
            (
                "--only ",
                self.only.as_ref().map(|ops| listed(ops.iter().map(<&str>::from)).replace(' ', "")),
            ),
            ("--skip ", (self.skip > 0).then(|| self.skip.to_string())),
            ("--times ", self.times.map(|times| times.to_string())),
            ("--always", self.always.then(String::new)),
        ];
        let words =
            parts.into_iter().filter_map(|(label, value)| Some(format!("{label}{}", value?)));
        f.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}
