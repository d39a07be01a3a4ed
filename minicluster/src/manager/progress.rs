//! What a waiting step waits for: a tablet reaching its goal, or another step being done.

use crate::node::Watched;

#[derive(Default)]
pub(super) struct Progress(Watched<u64>);

/// How far things had got. Take one before finding out that there is reason to wait.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(u64);

impl Progress {
    pub(super) fn advance(&self) {
        self.0.update(|count| *count += 1);
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.0.read(|count| *count))
    }

    pub(super) async fn since(&self, Mark(seen): Mark) {
        self.0.wait_for(|count| (*count > seen).then_some(())).await;
    }
}
