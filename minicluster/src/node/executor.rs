//! Polls a node's tasks, and stops polling them.
//!
//! The race guarded against: `pause` or `kill` returning on one thread while the node is still
//! inside a poll on another, and goes on to have effects. The state is set first, so no new poll
//! starts, and then the caller waits for the gate.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use parking_lot::{Mutex, MutexGuard};

use super::bell::Bell;
use super::{Node, NodeState};
use crate::error::describe_panic;

/// How often the node looks for work before it gives the thread back to tokio.
const ROUNDS_PER_TURN: usize = 64;

tokio::task_local! {
    /// The node whose gate this thread holds.
    static CURRENT: Node;
}

#[derive(Default)]
pub(super) struct Executor {
    /// The tasks. Held while any of them is polled or dropped.
    gate: Mutex<FuturesUnordered<Task>>,
    control: Mutex<Control>,
    /// Calls the driver.
    bell: Arc<Bell>,
}

struct Control {
    state: NodeState,
    spawned: Vec<Task>,
    /// Tasks that were due when the node paused in the middle of its turn.
    parked: Vec<Waker>,
}

impl Default for Control {
    fn default() -> Self {
        Self { state: NodeState::Running, spawned: Vec::new(), parked: Vec::new() }
    }
}

impl Executor {
    /// Runs the node's tasks until it dies.
    pub(super) async fn drive(node: Node) {
        let (executor, bell) = (&node.0.executor, node.0.executor.bell.clone().into());
        let turns = std::future::poll_fn(|cx| executor.take_turn(cx.waker(), &bell));
        CURRENT.scope(node.clone(), turns).await;
    }

    fn take_turn(&self, driver: &Waker, bell: &Waker) -> Poll<()> {
        let (mut tasks, mut cx) = (self.gate.lock(), Context::from_waker(bell));
        for _ in 0..ROUNDS_PER_TURN {
            let mut control = self.control.lock();
            tasks.extend(control.spawned.drain(..));
            let state = control.state;
            drop(control);
            let is_idle = match state {
                NodeState::Running => tasks.poll_next_unpin(&mut cx) != Poll::Ready(Some(())),
                NodeState::Paused => true,
                _ => {
                    discard(&mut tasks);
                    return Poll::Ready(());
                }
            };
            if is_idle && self.bell.may_sleep(driver) {
                return Poll::Pending;
            }
        }
        driver.wake_by_ref();
        Poll::Pending
    }

    pub(super) fn state(&self) -> NodeState {
        self.control.lock().state
    }

    pub(super) fn spawn(&self, node: Node, future: BoxFuture<'static, ()>) -> bool {
        let mut control = self.control.lock();
        if control.state.is_alive() {
            control.spawned.push(Task { node, future });
            self.bell.ring();
        }
        control.state.is_alive()
    }

    /// Calls `report` if the state changes. Fails with the state of a dead node.
    pub(super) fn set_paused(&self, paused: bool, report: impl FnOnce()) -> Result<(), NodeState> {
        let state = if paused { NodeState::Paused } else { NodeState::Running };
        self.set_state(state, report)?;
        if paused {
            self.wait_for_gate();
        }
        Ok(())
    }

    /// Calls `report` if the node was alive, and drops its tasks.
    pub(super) fn stop(&self, node: &Node, state: NodeState, report: impl FnOnce()) {
        let _ = self.set_state(state, report);
        if let Some(mut tasks) = self.wait_for_gate() {
            tasks.extend(std::mem::take(&mut self.control.lock().spawned));
            CURRENT.sync_scope(node.clone(), || discard(&mut tasks));
        }
    }

    fn set_state(&self, state: NodeState, report: impl FnOnce()) -> Result<(), NodeState> {
        let mut control = self.control.lock();
        if !control.state.is_alive() {
            return Err(control.state);
        }
        if std::mem::replace(&mut control.state, state) != state {
            report();
            control.parked.drain(..).for_each(Waker::wake);
            self.bell.ring();
        }
        Ok(())
    }

    /// Waits until no poll is running, unless the caller is a node that has itself been stopped.
    /// That covers a node that stops itself and two that stop each other, which would deadlock;
    /// the driver then finishes the job when the poll returns.
    fn wait_for_gate(&self) -> Option<MutexGuard<'_, FuturesUnordered<Task>>> {
        let mut gate = self.gate.try_lock();
        while gate.is_none() {
            let caller = CURRENT.try_get().ok();
            if caller.is_some_and(|caller| {
                std::ptr::eq(&caller.0.executor, self) || caller.state() != NodeState::Running
            }) {
                break;
            }
            gate = self.gate.try_lock_for(Duration::from_millis(1));
        }
        gate
    }
}

/// Drops the tasks one by one, so that a destructor's panic spares the rest and the caller.
fn discard(tasks: &mut FuturesUnordered<Task>) {
    for Task { node, future } in std::mem::take(tasks) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| drop(future))) {
            node.crash(&describe_panic(&*panic));
        }
    }
}

struct Task {
    node: Node,
    future: BoxFuture<'static, ()>,
}

impl Future for Task {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let mut control = self.node.0.executor.control.lock();
        if control.state != NodeState::Running {
            control.parked.push(cx.waker().clone());
            return Poll::Pending;
        }
        drop(control);
        catch_unwind(AssertUnwindSafe(|| self.future.as_mut().poll(cx))).unwrap_or_else(|panic| {
            self.node.crash(&describe_panic(&*panic));
            Poll::Ready(())
        })
    }
}
