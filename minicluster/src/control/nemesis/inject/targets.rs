//! Choosing the node or the breakpoint that a fault strikes, when its time has come.

use super::Injection;
use crate::cluster::NodeHandle;
use crate::control::nemesis::FaultKind;
use crate::node::{Breakpoint, NodeState};
use crate::schema::{NodeId, NodeKind};

impl Injection<'_> {
    pub(super) fn victim(&mut self) -> Option<NodeHandle> {
        self.victim_among(|_| true)
    }

    pub(super) fn victim_among(&mut self, suits: impl Fn(NodeKind) -> bool) -> Option<NodeHandle> {
        self.aimed_victim(&suits).or_else(|| self.running_node(|node| suits(node.kind())))
    }

    pub(super) fn aimed_victim(&mut self, suits: impl Fn(NodeKind) -> bool) -> Option<NodeHandle> {
        let is_target = self.injector.aim.draw_nodes(&mut self.rng)?;
        self.running_node(|node| is_target(node) && suits(node.kind()))
    }

    /// One that holds a lock, as the active manager does, is twice as likely as one that does not.
    fn running_node(&mut self, suits: impl Fn(NodeId) -> bool) -> Option<NodeHandle> {
        let mut nodes = self.injector.nodes();
        nodes.retain(|node| node.state() == NodeState::Running && suits(node.id()));
        let world = self.injector.cluster.world();
        let holds_lock =
            |node: &&NodeHandle| world.node(node.id()).is_some_and(|node| node.lock().is_some());
        let weighted: Vec<_> = nodes.iter().chain(nodes.iter().filter(holds_lock)).collect();
        self.rng.choice(weighted).cloned()
    }

    /// With the node to trap there, if the fault is aimed at one.
    pub(super) fn choose_breakpoint(&mut self) -> Option<(Breakpoint, Option<NodeId>)> {
        if let Some(aimed) = self.injector.aim.draw_breakpoint(&mut self.rng) {
            return Some((aimed, None));
        }
        let passed = self.injector.cluster.world().traps.coverage().breakpoints;
        if let Some(node) = self.aimed_victim(|_| true).map(|node| node.id()) {
            let its_own = passed.into_keys().filter(|at| at.passed_by().contains(&node.kind()));
            return Some((self.rng.choice(its_own.collect::<Vec<_>>())?, Some(node)));
        }
        let mut custom = passed.clone();
        custom.retain(|at, _| {
            matches!(at, Breakpoint::Custom(_)) && self.plan.kind != FaultKind::FailAtBreakpoint
        });
        let is_step = |at: &Breakpoint| {
            matches!(
                at,
                Breakpoint::BeforeStep(_) | Breakpoint::AfterStep(_) | Breakpoint::BeforeUndo(_)
            )
        };
        let (steps, others): (Vec<_>, Vec<_>) = Breakpoint::all().partition(is_step);
        let breakpoint = match self.rng.u8(..6) {
            2 | 3 if !custom.is_empty() => self.rng.choice(custom.into_keys())?,
            // Few workloads take every step, so of three the one is chosen that this one has repeated.
            0 | 1 => {
                let drawn = (0..3).filter_map(|_| self.rng.choice(&steps));
                *drawn.max_by_key(|at| passed.get(at).is_some_and(|count| *count > 1))?
            }
            _ => self.rng.choice(others)?,
        };
        Some((breakpoint, None))
    }
}
