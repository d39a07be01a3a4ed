//! The steps that table operations are made of.

use serde::{Deserialize, Serialize};

/// A step of a multi-step operation. One that *commits* is its operation's point of no return.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Step {
    /// Turns a table's name into its id.
    FindTable,
    /// Marks tablets as the transaction's, which takes them off their servers.
    ReserveTablets,
    /// Waits until tablets have no server, and no logs to replay.
    AwaitUnloaded,
    /// Gives reserved tablets back.
    ReleaseTablets,
    /// Waits until tablets have hosts.
    AwaitHosted,
    /// Has the hosts of tablets read their files and settings again.
    RefreshTablets,

    /// Create, clone: takes the table's name.
    ReserveName,
    /// Create, clone: writes a metadata row for each tablet.
    WriteTablets,
    /// Create, clone: shows the table to clients. Commits.
    PublishTable,

    /// Delete: hides the table and frees its name. Commits.
    RetireTable,
    /// Delete: removes each tablet's metadata row once it is unloaded.
    DeleteTablets,
    /// Delete: removes the table's files, unless a snapshot may share them.
    DeleteFiles,
    /// Delete: removes the table's record.
    ForgetTable,

    /// Rename, disable, enable, alter: changes the table's record. Commits.
    UpdateTable,
    /// Split: adds rows for the lower daughters, then shrinks the parent's to the last. Commits.
    SplitTablets,
    /// Merge: widens the last tablet's row, then removes the others. Commits.
    MergeTablets,
    /// Delete rows, truncate: cuts the rows out of what tablets read from their files. Commits.
    DeleteRows,

    /// Import: reads each file through.
    CheckFiles,
    /// Import: finds a timestamp that is newer than any that the tablets have assigned.
    ChooseTime,
    /// Import: merges the files into one in the table's directory.
    CopyFiles,
    /// Import: adds that file and a load marker to each tablet's row. Commits.
    LoadFiles,
    /// Import: takes the load markers away.
    RemoveMarkers,

    /// Move, balance: records where tablets should go. Commits.
    RequestMove,
    /// Move, balance: waits until they are there.
    AwaitMove,

    /// Stop: turns a server's name into its present incarnation.
    FindServer,
    /// Stop: moves the server's tablets to others. Commits.
    DrainServer,
    /// Stop: has the server exit.
    StopServer,

    /// Clone, restore, delete a snapshot: reads the snapshot's record.
    FindSnapshot,
    /// Snapshot: notes in the table's record that its files have to outlive it.
    ShareFiles,
    /// Snapshot: has each tablet flushed.
    FlushTablets,
    /// Snapshot: writes the list of the tablets and their files.
    WriteManifest,
    /// Snapshot: creates the snapshot's record. Commits.
    PublishSnapshot,
    /// Restore: gives each tablet the files that it had in the snapshot.
    RestoreFiles,
    /// Delete a snapshot: removes its record. Commits.
    RemoveSnapshot,
}

impl Step {
    /// Whether it comes before the commit in any operation.
    pub(crate) fn can_be_undone(self) -> bool {
        use Step::*;
        matches!(
            self,
            FindTable
                | FindServer
                | ReserveName
                | WriteTablets
                | ReserveTablets
                | AwaitUnloaded
                | CheckFiles
                | ChooseTime
                | CopyFiles
                | FindSnapshot
                | ShareFiles
                | FlushTablets
                | WriteManifest
        )
    }
}
