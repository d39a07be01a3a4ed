//! Trying again, with backoff, inside a deadline.

use std::fmt;
use std::time::Duration;

use tokio::time::Instant;

use super::Node;
use crate::config::LONGEST_WAIT;
use crate::error::{Error, Result, error};

const FIRST_BACKOFF: Duration = Duration::from_millis(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(1);
/// Enough for an attempt to be answered, and for two timers to fire in order.
const MARGIN: Duration = Duration::from_millis(10);

/// One try of an operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempt {
    /// After this, the attempt must have no effect.
    pub(crate) deadline: Instant,
    /// The same for all attempts of the operation.
    pub(crate) trace_id: u64,
}

/// Paces the attempts of one operation.
pub(crate) struct Retry<'a> {
    node: &'a Node,
    /// Completes "waiting to …".
    goal: &'a (dyn fmt::Display + Sync),
    started: Instant,
    deadline: Option<Instant>,
    /// Zero at first: a stale location or a dead server is worth a second look at once.
    backoff: Duration,
    is_single: bool,
    trace_id: u64,
}

impl<'a> Retry<'a> {
    pub(crate) fn within(
        node: &'a Node,
        timeout: Duration,
        goal: &'a (dyn fmt::Display + Sync),
    ) -> Self {
        let retry = Self::forever(node, goal);
        Self { deadline: Some(retry.started + timeout.min(LONGEST_WAIT)), ..retry }
    }

    /// For a node's own work, which ends with the node and has no caller to give up to.
    pub(crate) fn forever(node: &'a Node, goal: &'a (dyn fmt::Display + Sync)) -> Self {
        Self {
            node,
            goal,
            started: Instant::now(),
            deadline: None,
            backoff: Duration::ZERO,
            is_single: false,
            trace_id: node.world().random(),
        }
    }

    /// Makes the first failure final.
    pub(crate) fn single(self, is_single: bool) -> Self {
        Self { is_single, ..self }
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub(crate) fn attempt(&self) -> Attempt {
        let deadline = Instant::now() + self.node.config().rpc_timeout;
        Attempt {
            deadline: self.deadline.unwrap_or(deadline).min(deadline),
            trace_id: self.trace_id,
        }
    }

    /// An attempt that leaves at least half the remaining time for another way.
    pub(crate) fn brief_attempt(&self) -> Attempt {
        let (attempt, now) = (self.attempt(), Instant::now());
        let halfway =
            self.deadline.map(|deadline| now + deadline.saturating_duration_since(now) / 2);
        Attempt { deadline: attempt.deadline.min(halfway.unwrap_or(attempt.deadline)), ..attempt }
    }

    /// Makes attempts until one succeeds, fails for good, or the deadline passes.
    pub(crate) async fn run<T, F>(mut self, mut attempt: impl FnMut(Attempt) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        loop {
            match self.bounded(attempt(self.attempt())).await {
                Err(error) => self.after(error).await?,
                success => return success,
            }
        }
    }

    /// Runs one attempt. An RPC ends at the deadline by itself; this ends a wait for ZooKeeper too.
    pub(crate) async fn bounded<T>(&self, attempt: impl Future<Output = Result<T>>) -> Result<T> {
        let Some(deadline) = self.deadline else { return attempt.await };
        let result = tokio::time::timeout_at(deadline + MARGIN, attempt).await;
        result.unwrap_or_else(|_| Err(error!(Unavailable, "ZooKeeper did not answer")))
    }

    /// Waits for the next attempt if `error` is transient and there is time left.
    pub(crate) async fn after(&mut self, error: Error) -> Result<()> {
        self.node.ensure_alive()?;
        if self.is_single || !error.is_transient() {
            return Err(error);
        }
        self.back_off(&error).await;
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => {
                let waited = deadline - self.started;
                Err(error!(
                    TimedOut,
                    "timed out after {waited:?} waiting to {}: {error}", self.goal
                ))
            }
            _ => {
                self.node.counters().retries.increment();
                Ok(())
            }
        }
    }

    /// Waits for the next attempt, whatever the error.
    pub(crate) async fn back_off(&mut self, error: &Error) {
        tracing::debug!(node = %self.node.id(), %error, "will try again to {}", self.goal);
        let backoff = self.backoff;
        self.backoff = (2 * backoff).clamp(FIRST_BACKOFF, LONGEST_BACKOFF);
        if backoff.is_zero() {
            return tokio::task::yield_now().await;
        }
        let jitter = Duration::from_nanos(self.node.world().random() % backoff.as_nanos() as u64);
        let wake = Instant::now() + (backoff + jitter) / 2;
        // An attempt with no time left would only replace a telling error with "did not answer".
        let deadline = self.deadline.filter(|deadline| *deadline < wake + MARGIN);
        tokio::time::sleep_until(deadline.unwrap_or(wake)).await;
    }
}
