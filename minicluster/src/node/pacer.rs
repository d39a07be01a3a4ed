//! Sharing a node between long work and its other tasks.

/// File I/O may never have to wait, so a loop over a large file would starve even the heartbeat.
#[derive(Debug, Default)]
pub(crate) struct Pacer {
    steps: u64,
}

impl Pacer {
    const STEPS_PER_TURN: u64 = 1024;

    /// Counts a step unless it is time to let other tasks run, and returns whether it has.
    #[inline]
    pub(crate) fn step_at_once(&mut self) -> bool {
        let may_go_on = !(self.steps + 1).is_multiple_of(Self::STEPS_PER_TURN);
        self.steps += u64::from(may_go_on);
        may_go_on
    }

    /// Counts a step, and now and then lets other tasks run.
    pub(crate) async fn step(&mut self) {
        self.steps += 1;
        if self.steps.is_multiple_of(Self::STEPS_PER_TURN) {
            tokio::task::yield_now().await;
        }
    }
}
