//! Which nodes and breakpoints a schedule favours.

use std::sync::Arc;

use fastrand::Rng;

use crate::node::Breakpoint;
use crate::schema::NodeId;

/// By default it favours nothing.
#[derive(Clone, Default)]
pub(crate) struct Aim {
    pub(crate) nodes: Option<Arc<dyn Fn(NodeId) -> bool + Send + Sync>>,
    pub(crate) breakpoints: Vec<Breakpoint>,
}

impl Aim {
    /// Which nodes one fault goes for, if it is aimed at any.
    pub(super) fn draw_nodes(
        &self,
        rng: &mut Rng,
    ) -> Option<&(dyn Fn(NodeId) -> bool + Send + Sync)> {
        self.nodes.as_deref().filter(|_| is_aimed(rng))
    }

    /// Which breakpoint one fault goes for, if it is aimed at any.
    pub(super) fn draw_breakpoint(&self, rng: &mut Rng) -> Option<Breakpoint> {
        (!self.breakpoints.is_empty() && is_aimed(rng))
            .then(|| rng.choice(&self.breakpoints).copied())?
    }
}

/// One fault in four still falls anywhere, since many a bug needs a second fault elsewhere.
fn is_aimed(rng: &mut Rng) -> bool {
    rng.u8(..4) > 0
}
