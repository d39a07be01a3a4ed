//! Takes a transaction from step to step, forwards or back.

use std::sync::Arc;

use super::Status;
use super::operation::Recipe;
use crate::error::{Error, ErrorKind, Result};
use crate::manager::Manager;
use crate::node::{Breakpoint, EventKind, Retry};
use crate::schema::transaction::Phase;
use crate::schema::{Step, TableId, Transaction};

impl Recipe {
    fn position(&self, step: Step) -> usize {
        self.steps.iter().position(|other| *other == step).unwrap_or(0)
    }

    fn after_success(&self, step: Step) -> Phase {
        self.steps
            .get(self.position(step) + 1)
            .map_or(Phase::Ended(None), |next| Phase::Doing(*next))
    }

    /// The phase that `error` leads to, or `None` to try the step again.
    ///
    /// A *refusal* says that the step will never work and has changed nothing, so even the commit step
    /// can give one. After that step, a refusal only reports what became of the finished operation.
    fn after_failure(&self, step: Step, error: &Error) -> Option<Phase> {
        use ErrorKind::*;
        let is_refusal = matches!(
            error.kind(),
            TableNotFound
                | TableExists
                | TableDisabled
                | InvalidInput
                | InvalidState
                | SnapshotExists
        );
        match self.position(step).cmp(&self.position(self.commit)) {
            _ if error.is_transient() => None,
            std::cmp::Ordering::Less => Some(Phase::Undoing(step, error.clone())),
            _ if !is_refusal => None,
            std::cmp::Ordering::Equal => Some(self.after_undo(step, error.clone())),
            std::cmp::Ordering::Greater => Some(Phase::Ended(Some(error.clone()))),
        }
    }

    fn after_undo(&self, step: Step, error: Error) -> Phase {
        match self.steps[..self.position(step)].last() {
            Some(previous) => Phase::Undoing(*previous, error),
            None => Phase::Ended(Some(error)),
        }
    }
}

impl Manager {
    pub(super) async fn run(self: Arc<Self>, mut txn: Transaction) {
        let outcome = self.run_to_end(&mut txn).await;
        let is_ended = outcome.is_ok();
        if let (true, Some(staged)) = (is_ended, txn.operation.staged()) {
            self.unstage(staged).await;
        }
        self.set_status(&txn, Status::Ended(outcome.and_then(|ended| ended)));
        if is_ended {
            // A task of its own, since this one is many times larger.
            self.node.spawn(self.clone().forget(txn.token, txn.retry_until));
        }
    }

    /// Erases an ended transaction once its client can no longer repeat its request.
    async fn forget(self: Arc<Self>, token: u64, retry_until: u64) {
        tokio::time::sleep_until(self.node.world().clock.to_instant(retry_until)).await;
        // Or a copy of the record that was read earlier could be adopted afresh.
        let _admitting = self.transactions.admitting.lock().await;
        _ = Box::pin(self.erase(token)).await;
        self.transactions.running.update(|running| running.remove(&token));
    }

    /// Returns the transaction's outcome. Fails only if this manager cannot record its progress.
    async fn run_to_end(self: &Arc<Self>, txn: &mut Transaction) -> Result<Result<TableId>> {
        let transaction = txn.id;
        loop {
            let mut done = None;
            txn.phase = match txn.phase.clone() {
                Phase::Doing(step) => {
                    let (next, succeeded) = self.go_forwards(step, txn).await?;
                    done = succeeded.then_some(step);
                    next
                }
                Phase::Undoing(step, error) => {
                    self.go_back(step, txn).await?;
                    Recipe::of(&txn.operation).after_undo(step, error)
                }
                Phase::Ended(error) => return Ok(error.map_or(Ok(txn.table), Err)),
            };
            // A record that this manager has adopted may carry the note from the step that has just ended.
            txn.notes.is_applied = false;
            self.save(txn).await?;
            self.progress.advance();
            if let Some(step) = done {
                self.node.emit(EventKind::StepDone { transaction, step });
            }
            if let Phase::Ended(error) = txn.phase.clone() {
                self.node.emit(EventKind::TransactionEnded { transaction, error });
            }
        }
    }

    /// Runs `step` until it succeeds or fails for good. Returns the next phase, and which it was.
    async fn go_forwards(
        self: &Arc<Self>,
        step: Step,
        txn: &mut Transaction,
    ) -> Result<(Phase, bool)> {
        let recipe = Recipe::of(&txn.operation);
        let mut retry = Retry::forever(&self.node, &"run a step");
        self.report(txn, format_args!("is at {step:?}"));
        loop {
            let mut draft = txn.clone();
            let run = async {
                self.node.breakpoint(Breakpoint::BeforeStep(step), Some(txn.table)).await?;
                self.run_step(step, &mut draft).await?;
                self.node.breakpoint(Breakpoint::AfterStep(step), Some(draft.table)).await
            };
            let Err(error) = run.await else {
                *txn = draft;
                return Ok((recipe.after_success(step), true));
            };
            self.step_failed(step, txn, &error)?;
            match recipe.after_failure(step, &error) {
                Some(phase) => return Ok((phase, false)),
                None => retry.back_off(&error).await,
            }
        }
    }

    async fn go_back(self: &Arc<Self>, step: Step, txn: &Transaction) -> Result<()> {
        debug_assert!(step.can_be_undone());
        let mut retry = Retry::forever(&self.node, &"undo a step");
        self.report(txn, format_args!("is undoing {step:?}"));
        let undo = || async {
            self.node.breakpoint(Breakpoint::BeforeUndo(step), Some(txn.table)).await?;
            self.undo_step(step, txn).await
        };
        while let Err(error) = undo().await {
            self.step_failed(step, txn, &error)?;
            retry.back_off(&error).await;
        }
        Ok(())
    }

    /// Makes a failure known, and passes it on if this manager has been deposed.
    fn step_failed(&self, step: Step, txn: &Transaction, error: &Error) -> Result<()> {
        self.node.emit(EventKind::StepFailed { transaction: txn.id, step, error: error.clone() });
        self.report(txn, format_args!("failed at {step:?}: {error}"));
        if error.kind() == ErrorKind::LockLost { Err(error.clone()) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::transaction::Operation;

    #[test]
    fn only_steps_before_the_commit_are_undone() {
        let recipe = Recipe::of(&Operation::DeleteTable);
        let [lost_reply, fault, refusal] =
            [ErrorKind::Unavailable, ErrorKind::Storage, ErrorKind::TableNotFound]
                .map(|kind| Error::new(kind, "cause"));
        let undoing = |error: &Error| Some(Phase::Undoing(Step::FindTable, error.clone()));

        assert_eq!(recipe.after_failure(Step::FindTable, &lost_reply), None);
        assert_eq!(recipe.after_failure(Step::FindTable, &fault), undoing(&fault));
        assert_eq!(recipe.after_failure(Step::RetireTable, &fault), None);
        assert_eq!(recipe.after_failure(Step::RetireTable, &refusal), undoing(&refusal));
        assert_eq!(recipe.after_failure(Step::DeleteFiles, &fault), None);
    }
}
