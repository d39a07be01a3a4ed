//! The application: a queue of jobs in HBase, each of which is charged for once. It knows nothing of minicluster.
//!
//! A job is a row. Its `state` is missing while it waits, then a worker's claim, and at last `done`. A worker takes
//! over a job whose claim it has seen unchanged for a whole lease, since that claim's owner may have died.

use std::collections::BTreeMap;
use std::time::Duration;

use minicluster_hbase_client::{
    Bytes, Client, Condition, Increment, Mutation, Put, Result, Row, Scan, Table, TableDescriptor,
};
use tokio::time::{Instant, sleep};

const TABLE: &str = "jobs";
const JOB: &str = "job";
const DONE: &str = "done";
const LEASE: Duration = Duration::from_secs(15);
const POLL_PERIOD: Duration = Duration::from_millis(500);
const WORK_TIME: Duration = Duration::from_millis(200);

/// When a worker charges for a job.
#[derive(Clone, Copy)]
pub(crate) enum Charging {
    /// The bug. If the worker then fails to mark the job as done, the next one charges again.
    BeforeFinishing,
    /// The fix. One check-and-mutate does both, provided that the claim still stands.
    WhileFinishing,
}

#[derive(Clone)]
pub(crate) struct Queue(Table);

impl Queue {
    pub(crate) async fn create(client: &Client) -> Result<Self> {
        client.admin().create_table(&TableDescriptor::new(TABLE).family(JOB)).await?;
        Ok(Self::open(client))
    }

    pub(crate) fn open(client: &Client) -> Self {
        Self(client.table(TABLE))
    }

    /// Submitting a job twice does no harm.
    pub(crate) async fn submit(&self, id: &str, task: &str) -> Result<()> {
        self.0.put(Put::new(id).column(JOB, "task", task)).await
    }

    /// How often each job has been charged for, once all are done.
    pub(crate) async fn drain(&self) -> Result<BTreeMap<Bytes, i64>> {
        loop {
            let jobs = self.0.scan(Scan::all()).into_vec().await?;
            if jobs.iter().all(|job| state_of(job) == DONE) {
                return Ok(jobs
                    .iter()
                    .map(|job| (job.key().clone(), job.counter(JOB, "charges").unwrap_or(0)))
                    .collect());
            }
            sleep(POLL_PERIOD).await;
        }
    }

    /// Does jobs until it meets an error that is not worth a retry.
    pub(crate) async fn work(self, name: String, charging: Charging) -> Result<()> {
        let mut worker =
            Worker { jobs: self.0, name, charging, claims: 0, first_seen: BTreeMap::new() };
        loop {
            match worker.poll().await {
                Err(error) if !error.is_retryable() => return Err(error),
                _ => sleep(POLL_PERIOD).await,
            }
        }
    }
}

fn state_of(job: &Row) -> Bytes {
    job.value(JOB, "state").cloned().unwrap_or_default()
}

struct Worker {
    jobs: Table,
    name: String,
    charging: Charging,
    /// How many it has made.
    claims: u64,
    /// When it first saw each claim on each job.
    first_seen: BTreeMap<(Bytes, Bytes), Instant>,
}

impl Worker {
    async fn poll(&mut self) -> Result<()> {
        for job in self.jobs.scan(Scan::all()).into_vec().await? {
            let (id, state) = (job.key(), state_of(&job));
            if state == DONE {
                continue;
            }
            let first_seen =
                self.first_seen.entry((id.clone(), state.clone())).or_insert_with(Instant::now);
            if state.is_empty() || first_seen.elapsed() > LEASE {
                self.take(id, &state).await?;
            }
        }
        Ok(())
    }

    async fn take(&mut self, id: &Bytes, state: &Bytes) -> Result<()> {
        self.claims += 1;
        let claim = format!("{}/{}", self.name, self.claims);
        let set_state = |state: &str| Mutation::from(Put::new(id).column(JOB, "state", state));
        if !self
            .jobs
            .check_and_mutate(Condition::equals(JOB, "state", state), [set_state(&claim)])
            .await?
        {
            return Ok(());
        }
        sleep(WORK_TIME).await;

        let (charge, mut finish) =
            (Increment::new(id).column(JOB, "charges", 1), vec![set_state(DONE)]);
        match self.charging {
            Charging::BeforeFinishing => _ = self.jobs.increment(charge).await?,
            Charging::WhileFinishing => finish.push(charge.into()),
        }
        self.jobs.check_and_mutate(Condition::equals(JOB, "state", claim), finish).await.map(drop)
    }
}
