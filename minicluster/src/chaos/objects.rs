//! A workload's own registers and counters, whose histories are checked when the run ends.
//!
//! A change is first noted as unanswered, and that note is replaced when the answer comes. So the history is right
//! even if the change's node is killed in the middle of it.

use std::collections::BTreeMap;
use std::fmt::Debug;

use super::Trial;
use super::history::{Action, Answer, History, Operation, Tally};

/// Something in the system under test that should behave as one variable does, such as a cell or a job's owner.
/// It holds a number or nothing, and starts with nothing.
///
/// Each method runs the operation that you give it, and notes when that started and ended and what it answered.
/// A change that fails or is dropped may apply at any later time, or never. When the run ends, it fails unless some
/// order of the operations explains all the answers. The kind of violation is `lost-write`, `deleted-data-back`,
/// `invented-value` or `not-linearizable`.
///
/// The check is sharpest if each write has a value of its own. A register may have 10,000 operations.
///
/// ```
/// use minicluster::chaos::{Simulation, Trial};
/// use minicluster::{MiniCluster, ReadLevel};
///
/// async fn overwrite(trial: Trial) -> minicluster::Result<()> {
///     let table = trial.cluster().client().create_table("t").await?.with_read_level(ReadLevel::Verified);
///     let (cell, mut next) = (trial.register("the cell"), 0u64);
///     trial.start_faults();
///     while trial.has_faults_to_come() {
///         next += 1;
///         _ = cell.write(Some(next), table.put("r", "f", "q", next.to_be_bytes())).await;
///         tokio::time::sleep(std::time::Duration::from_secs(5)).await;
///     }
///     trial.heal().await?;
///     cell.read(async {
///         let found = table.get("r", "f", "q").await?;
///         Ok::<_, minicluster::Error>(found.map(|bytes| u64::from_be_bytes(bytes[..].try_into().unwrap())))
///     })
///     .await
///     .map(drop)
/// }
///
/// Simulation::new(|| MiniCluster::builder().tablet_servers(2)).seeds(0..2).run(overwrite)?;
/// # Ok::<_, minicluster::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Register(Object<Action>);

/// Something in the system under test that should behave as one sum does, which starts at zero.
///
/// It is used like a [`Register`]. An addition that succeeds has to count exactly once, and one that fails or is
/// dropped at most once. The kind of violation is `miscount` or `not-linearizable`. The check is exact if the additions
/// that fail are of 1 or -1; larger ones are allowed to have applied in part.
#[derive(Clone, Debug)]
pub struct Counter(Object<Tally>);

impl Trial {
    /// The register with this name. Everyone who asks for that name gets the same one.
    pub fn register(&self, name: impl Into<String>) -> Register {
        Register(Object { trial: self.clone(), name: name.into(), shelf: |all| &mut all.registers })
    }

    /// The counter with this name. Everyone who asks for that name gets the same one.
    pub fn counter(&self, name: impl Into<String>) -> Counter {
        Counter(Object { trial: self.clone(), name: name.into(), shelf: |all| &mut all.counters })
    }
}

impl Register {
    /// Runs `write`, which sets the register to `value`, or with `None` empties it. Since clients retry, it may take
    /// effect several times while it runs.
    pub async fn write<T, E>(
        &self,
        value: Option<u64>,
        write: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let answered = |_: &T| Action::Write(value, Answer::AtLeastOnce);
        self.0.change(Action::Write(value, Answer::Pending), write, answered).await
    }

    /// Runs `swap`, which sets the register to `new` if it holds `expected`, and returns whether it did.
    pub async fn compare_and_set<E>(
        &self,
        expected: Option<u64>,
        new: u64,
        swap: impl Future<Output = Result<bool, E>>,
    ) -> Result<bool, E> {
        let answered =
            |applied: &bool| Action::CompareAndSet { expected, new, applied: Some(*applied) };
        self.0.change(Action::PendingSwap { expected, new }, swap, answered).await
    }

    /// Runs `read`, which returns what the register holds.
    pub async fn read<E>(
        &self,
        read: impl Future<Output = Result<Option<u64>, E>>,
    ) -> Result<Option<u64>, E> {
        self.0.read(read, Action::Read).await
    }
}

impl Counter {
    /// Runs `add`, which adds `amount` and returns the new total.
    pub async fn add<E>(
        &self,
        amount: i64,
        add: impl Future<Output = Result<i64, E>>,
    ) -> Result<i64, E> {
        self.add_unless(amount, add, |_| false).await
    }

    /// Like [`add`](Self::add), where an error for which `is_refusal` holds promises that nothing was added.
    pub(super) async fn add_unless<E>(
        &self,
        amount: i64,
        add: impl Future<Output = Result<i64, E>>,
        is_refusal: fn(&E) -> bool,
    ) -> Result<i64, E> {
        let answer = async {
            match add.await {
                Err(error) if !is_refusal(&error) => Err(error),
                answer => Ok(answer),
            }
        };
        let answered = |answer: &Result<i64, E>| match *answer {
            Ok(total) => Tally::Add { amount, total },
            Err(_) => Tally::PendingAdd(0),
        };
        self.0.change(Tally::PendingAdd(amount), answer, answered).await?
    }

    /// Runs `read`, which returns the total.
    pub async fn read<E>(&self, read: impl Future<Output = Result<i64, E>>) -> Result<i64, E> {
        self.0.read(read, Tally::Read).await
    }
}

#[derive(Clone, Debug)]
struct Object<A> {
    trial: Trial,
    name: String,
    /// Finds the histories of its kind.
    shelf: fn(&mut History) -> &mut BTreeMap<String, Vec<Operation<A>>>,
}

impl<A: Copy + Debug> Object<A> {
    async fn change<T, E>(
        &self,
        unanswered: A,
        change: impl Future<Output = Result<T, E>>,
        answered: impl FnOnce(&T) -> A,
    ) -> Result<T, E> {
        let start = self.trial.now();
        let index = self.push(Operation { start, end: start, action: unanswered });
        let answer = change.await?;
        let operation = Operation { start, end: self.trial.now(), action: answered(&answer) };
        self.edit(|operations| operations[index] = operation);
        Ok(answer)
    }

    async fn read<T: Copy, E>(
        &self,
        read: impl Future<Output = Result<T, E>>,
        action: fn(T) -> A,
    ) -> Result<T, E> {
        let start = self.trial.now();
        let found = read.await?;
        self.push(Operation { start, end: self.trial.now(), action: action(found) });
        Ok(found)
    }

    /// Returns the operation's place in the history.
    fn push(&self, operation: Operation<A>) -> usize {
        self.trial.record(format_args!("{}: {:?}", self.name, operation.action));
        self.edit(|operations| {
            operations.push(operation);
            operations.len() - 1
        })
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut Vec<Operation<A>>) -> T) -> T {
        edit((self.shelf)(&mut self.trial.history()).entry(self.name.clone()).or_default())
    }
}
