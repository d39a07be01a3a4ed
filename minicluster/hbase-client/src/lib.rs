//! A small async client for HBase 2.5 and later.
//!
//! In production it connects over TCP. In a test, `minicluster` hands out the same [`Client`] over in-memory
//! pipes, where it runs on a paused clock and replays from a seed. So the code that you deploy is the code that
//! you have simulated.
//!
//! ```no_run
//! use minicluster_hbase_client::{Client, Get, Put, Scan, TableDescriptor};
//!
//! # async fn example() -> minicluster_hbase_client::Result<()> {
//! let client = Client::connect(["127.0.0.1:16020"]).await?;
//! client.admin().create_table(&TableDescriptor::new("users").family("info")).await?;
//!
//! let users = client.table("users");
//! users.put(Put::new("ada").column("info", "city", "London")).await?;
//! let ada = users.get(Get::new("ada")).await?;
//! assert_eq!(ada.value("info", "city").unwrap(), "London");
//!
//! let mut rows = users.scan(Scan::prefix("a"));
//! while let Some(row) = rows.next_row().await? {
//!     println!("{row:?}");
//! }
//! # Ok(())
//! # }
//! ```
//!
//! # Retries and errors
//!
//! An operation follows regions as they move, and tries again with backoff until its
//! [timeout](Builder::timeout). What it does after an attempt that got no answer depends on what is safe:
//!
//! | Operation | After an attempt without an answer |
//! |---|---|
//! | get, scan | It is tried again. A scan goes on after the last row that it has returned. |
//! | put, delete | It is tried again, and so can apply twice. |
//! | increment, append, admin | It is tried again with the same nonce, by which the server knows it. |
//! | check-and-mutate | It fails with [`ErrorKind::UnknownOutcome`]. A second attempt could be rejected because of the first. |
//!
//! HBase keeps a nonce in the memory and the log of one server. So as with Java's client, an increment or an append
//! applies twice if its region moves between the two attempts, and after a server's death the retry may be answered
//! without the new value. Where that matters, make the increment part of a check-and-mutate.
//!
//! An [`Error`] says whether the operation [may have applied](Error::may_have_applied), and whether it
//! [may succeed later](Error::is_retryable).
//!
//! # Limits
//!
//! There is no Kerberos or TLS yet. A row is returned whole, so it has to fit in memory. A request may have
//! 256 MiB, and a reply 1 GiB.

mod admin;
mod batch;
mod client;
mod connection;
mod connector;
mod descriptor;
mod error;
mod exception;
mod filter;
mod filter_language;
mod locator;
mod meta;
mod mutation;
mod query;
mod registry;
mod retry;
mod row;
mod scan;
mod scanner;
mod table;
#[cfg(test)]
mod tests;
mod transport;
#[doc(hidden)]
pub mod wire;
mod writer;

pub use async_trait::async_trait;
pub use bytes::Bytes;

pub use crate::admin::Admin;
pub use crate::batch::Action;
pub use crate::client::{Builder, Client};
pub use crate::connector::{Connector, Socket, Task};
pub use crate::descriptor::{FamilyDescriptor, TableDescriptor};
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::filter::{Comparison, Condition, Filter};
pub use crate::meta::RegionLocation;
pub use crate::mutation::{Append, Delete, Increment, Mutation, Put};
pub use crate::query::{Get, Scan};
pub use crate::row::{Cell, Row};
#[doc(hidden)]
pub use crate::scan::Cursor;
pub use crate::scanner::Scanner;
pub use crate::table::Table;
pub use crate::transport::Stats;
pub use crate::writer::BufferedWriter;
