//! Trying again, with backoff, inside a deadline.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::client::Client;
use crate::error::{Error, ErrorKind, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// An attempt with less time than this would only replace a telling error with "has not answered".
const SHORTEST_ATTEMPT: Duration = Duration::from_millis(10);

/// Paces the attempts of one operation.
pub(crate) struct Retry<'a> {
    client: &'a Client,
    /// Together they complete "waiting to", as "read from" and "users" do.
    goal: [&'a str; 2],
    pub(crate) deadline: Instant,
    pause: Duration,
    /// Whether an attempt may follow one that may have applied.
    is_repeatable: bool,
    is_in_doubt: bool,
}

impl<'a> Retry<'a> {
    pub(crate) fn new(client: &'a Client, verb: &'a str, object: &'a str) -> Self {
        Self {
            client,
            goal: [verb, object],
            deadline: Instant::now() + client.timeout,
            pause: FIRST_PAUSE,
            is_repeatable: true,
            is_in_doubt: false,
        }
    }

    pub(crate) fn until(self, deadline: Instant) -> Self {
        Self { deadline, ..self }
    }

    /// For an operation that must not apply twice.
    pub(crate) fn at_most_once(self) -> Self {
        Self { is_repeatable: false, ..self }
    }

    /// Makes attempts, each of which is given the deadline, until one succeeds or the operation has failed.
    pub(crate) async fn run<T, F>(&mut self, attempt: impl Fn(Instant) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        loop {
            match attempt(self.deadline).await {
                Err(error) => self.after(error).await?,
                success => return success,
            }
        }
    }

    /// Waits for the next attempt, or returns the error that ends the operation.
    pub(crate) async fn after(&mut self, error: Error) -> Result<()> {
        let error = error.in_doubt_if(self.is_in_doubt);
        self.is_in_doubt = error.may_have_applied();
        if !error.is_retryable() || self.is_in_doubt && !self.is_repeatable {
            return Err(error);
        }
        if self.back_off(&error).await { Ok(()) } else { Err(self.timed_out(error)) }
    }

    /// Waits for the attempt that follows `error`. Returns false if there is no time for one.
    pub(crate) async fn back_off(&mut self, error: &Error) -> bool {
        let [verb, object] = self.goal;
        tracing::debug!(%error, "will try again to {verb} {object}");
        self.client.transport().stats.lock().retries += 1;
        self.pause().await
    }

    /// Waits, for longer each time. Returns false if there is no time for anything after that.
    pub(crate) async fn pause(&mut self) -> bool {
        let half = self.pause / 2;
        let jitter = Duration::from_nanos(self.client.random() % half.as_nanos() as u64);
        let wake = Instant::now() + half + jitter;
        self.pause = (2 * self.pause).min(LONGEST_PAUSE);
        let has_time = wake + SHORTEST_ATTEMPT <= self.deadline;
        sleep_until(if has_time { wake } else { self.deadline }).await;
        has_time
    }

    /// Starts the pauses afresh, for an operation that has got further.
    pub(crate) fn note_progress(&mut self) {
        self.pause = FIRST_PAUSE;
    }

    pub(crate) fn timed_out(&self, last: Error) -> Error {
        let ([verb, object], timeout) = (self.goal, self.client.timeout);
        last.into_kind(ErrorKind::TimedOut)
            .introduced(format_args!("timed out after {timeout:?} waiting to {verb} {object}"))
    }
}
