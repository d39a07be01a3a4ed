//! Sends mutations to their tablets, many at a time.
//!
//! The race guarded against: a row's earlier mutation being retried after its later one has
//! applied. All mutations of a row travel together, and a server takes all of them or none.

use std::collections::BTreeMap;
use std::ops::Range;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::route::Route;
use super::{Goal, Mutation, Table};
use crate::error::{Error, Result};
use crate::node::Attempt;
use crate::rpc::proto::{self, WriteRequest};
use crate::rpc::refusal;
use crate::schema::{Instance, Spot, limits};

const DEFAULT_CAPACITY: usize = 4 << 20;

/// Gathers mutations and sends them in batches, to all servers at once.
///
/// It holds at most its [capacity](Self::capacity), or one mutation if that is larger. Mutations of
/// one row apply in the order given. After an error the unacknowledged ones stay in the buffer, for
/// the next [`flush`](Self::flush); dropping the writer drops them.
///
/// ```
/// # use minicluster::{MiniCluster, Mutation};
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> minicluster::Result<()> {
/// # let cluster = MiniCluster::builder().start().await?;
/// # let squares = cluster.client().create_table("squares").await?;
/// let mut writer = squares.batch_writer();
/// for n in 0..1000 {
///     writer.write(Mutation::new(format!("{n:04}")).put("n", "squared", (n * n).to_string())).await?;
/// }
/// writer.close().await?;
/// assert_eq!(squares.get("0012", "n", "squared").await?.unwrap(), "144");
/// # cluster.shutdown().await
/// # }
/// ```
#[derive(Debug)]
#[must_use = "mutations that are not flushed are lost"]
pub struct BatchWriter {
    table: Table,
    buffer: Vec<proto::Mutation>,
    buffered: usize,
    capacity: usize,
    /// Until when a server could still begin to log the attempt of a cancelled flush.
    in_flight: Option<Instant>,
}

impl BatchWriter {
    /// Sends the buffer before it outgrows this many bytes, by [`Mutation::size`]. The default is
    /// 4 MiB, and the most [`MAX_MUTATION_BYTES`](limits::MAX_MUTATION_BYTES).
    pub fn capacity(mut self, bytes: usize) -> Self {
        self.capacity = bytes.min(limits::MAX_MUTATION_BYTES);
        self
    }

    /// Adds a mutation, after sending the others if it does not fit. On an error it was not added.
    pub async fn write(&mut self, mutation: Mutation) -> Result<()> {
        mutation.0.validate(self.table.id(), &[])?;
        let size = mutation.size();
        if self.buffered + size > self.capacity {
            self.flush().await?;
        }
        self.buffered += size;
        self.buffer.push(mutation.0);
        Ok(())
    }

    /// Sends the buffer, and waits until all of it is acknowledged. If an earlier flush was cancelled,
    /// it first waits for at most the RPC timeout, after which that one cannot take effect later than this one.
    pub async fn flush(&mut self) -> Result<()> {
        if let Some(deadline) = self.in_flight {
            tokio::time::sleep_until(deadline).await;
        }
        let result = self.table.write_all(&mut self.buffer, &mut self.in_flight).await;
        self.buffered = self.buffer.iter().map(proto::Mutation::size).sum();
        result
    }

    /// [Flushes](Self::flush) the writer, and ends it. After an error, the unacknowledged mutations are dropped.
    pub async fn close(mut self) -> Result<()> {
        let flushed = self.flush().await;
        self.buffer.clear();
        flushed
    }

    /// The size of the mutations that are not yet acknowledged.
    pub fn buffered_bytes(&self) -> usize {
        self.buffered
    }
}

impl Drop for BatchWriter {
    fn drop(&mut self) {
        // A node that is killed drops its writers too, and that is no mistake.
        if !self.buffer.is_empty() && self.table.client.node().state().is_alive() {
            let (table, count) = (self.table.name(), self.buffer.len());
            tracing::warn!(table, count, "a batch writer was dropped with mutations unflushed");
        }
    }
}

/// Some consecutive mutations, and their tablet.
type Share = (Route, Range<usize>);

impl Table {
    /// A writer for many mutations.
    pub fn batch_writer(&self) -> BatchWriter {
        let table = self.clone();
        BatchWriter {
            table,
            buffer: Vec::new(),
            buffered: 0,
            capacity: DEFAULT_CAPACITY,
            in_flight: None,
        }
    }

    /// Writes `pending`, and removes each mutation from it when it is acknowledged. While an attempt
    /// is under way, `in_flight` holds its deadline.
    pub(super) async fn write_all(
        &self,
        pending: &mut Vec<proto::Mutation>,
        in_flight: &mut Option<Instant>,
    ) -> Result<()> {
        pending.sort_by(|a, b| a.row.cmp(&b.row));
        let goal = Goal("write to", self.name());
        let mut retry = self.retry(&goal);
        loop {
            let attempt = retry.attempt();
            *in_flight = Some(attempt.deadline);
            let written = retry.bounded(self.write_once(pending, attempt)).await;
            *in_flight = None;
            match written {
                Ok(()) => return Ok(()),
                Err(error) => retry.after(error).await?,
            }
        }
    }

    async fn write_once(&self, pending: &mut Vec<proto::Mutation>, attempt: Attempt) -> Result<()> {
        let mut by_server = BTreeMap::<Instance, Vec<Share>>::new();
        let (mut start, mut errors) = (0, Vec::new());
        while let Some(first) = pending.get(start) {
            let located = self.locate(Spot::At(&first.row), attempt).await;
            let Ok(route) = located.map_err(|error| errors.push(error)) else { break };
            let count = pending[start..].partition_point(|m| route.extent.rows.contains(&m.row));
            by_server.entry(route.server).or_default().push((route, start..start + count));
            start += count;
        }

        let sends =
            by_server.iter().map(|(server, shares)| self.send(*server, shares, pending, attempt));
        let outcomes = join_all(sends).await;
        let mut is_written = vec![false; pending.len()];
        for (written, failures) in outcomes {
            written.into_iter().for_each(|index| is_written[index] = true);
            errors.extend(failures);
        }
        let mut is_written = is_written.into_iter();
        pending.retain(|_| is_written.next() == Some(false));
        errors.into_iter().min_by_key(Error::is_transient).map_or(Ok(()), Err)
    }

    /// Sends one server its shares. Returns the positions that it acknowledged, and its refusals.
    async fn send(
        &self,
        server: Instance,
        shares: &[Share],
        pending: &[proto::Mutation],
        attempt: Attempt,
    ) -> (Vec<usize>, Vec<Error>) {
        let router = &self.client.router;
        let positions = || shares.iter().flat_map(|(_, range)| range.clone());
        let mutations = positions().map(|index| pending[index].clone()).collect();
        let request = WriteRequest { envelope: None, table: self.id().0, mutations };
        let failed = |route, error| router.failed(&self.name, route, error);

        let routes: Vec<_> = shares.iter().map(|(route, _)| route).collect();
        let reply = match router.exchange(server, routes, attempt, request).await {
            Ok(reply) => reply,
            Err(error) => {
                return (
                    Vec::new(),
                    shares.iter().map(|(r, _)| failed(r, error.clone())).collect(),
                );
            }
        };
        let mut written: Vec<_> = positions().map(Some).collect();
        let mut errors = Vec::new();
        for unwritten in reply.unwritten {
            let error = refusal(server, unwritten.failure.unwrap_or_default());
            let take = |&at: &u32| written.get_mut(at as usize)?.take();
            let refused: Vec<usize> = unwritten.mutations.iter().filter_map(take).collect();
            let mut hit: Vec<usize> =
                refused.iter().map(|at| shares.partition_point(|(_, r)| r.end <= *at)).collect();
            hit.dedup();
            errors.extend(hit.into_iter().map(|share| failed(&shares[share].0, error.clone())));
        }
        (written.into_iter().flatten().collect(), errors)
    }
}
