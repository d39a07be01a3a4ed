//! The commands for traps. A [`TrapSpec`] is armed through the builders that Rust tests use, and then kept
//! under an id.

use std::fmt::Display;
use std::time::Duration;

use super::{Reply, TrapAction, TrapSpec, TrapStatus};
use crate::cluster::{MiniCluster, RemoteTrap};
use crate::config::LONGEST_WAIT;
use crate::error::{Error, Result, error, listed};
use crate::node::{Breakpoint, Call, Rule, Trap};
use crate::schema::NodeId;

impl MiniCluster {
    pub(super) fn arm_trap(&self, spec: TrapSpec) -> Result<Reply> {
        spec.validate()?;
        self.keep(spec.to_string(), || {
            let trap = self.arm(spec)?;
            trap.check().map(|()| trap)
        })
    }

    pub(super) fn withhold_watch_events(&self, node: NodeId) -> Result<Reply> {
        let arm = || Ok(self.node(node)?.withhold_watch_events());
        self.keep(format!("withhold the watch events of {node}"), arm)
    }

    pub(super) async fn await_trap(
        &self,
        id: u64,
        hits: Option<usize>,
        timeout: Option<Duration>,
    ) -> Result<Reply> {
        let kept = self.remote_faults().trap(id)?;
        let timeout = timeout.unwrap_or(self.world().config.operation_timeout).min(LONGEST_WAIT);
        if hits != Some(0) {
            let name = format!("trap {id} ({})", kept.description);
            kept.trap.await_hits(hits.unwrap_or(1), timeout, &name).await?;
        }
        Ok(Reply::Trap(describe(&kept)))
    }

    pub(super) fn release_trap(&self, id: u64) -> Result<Reply> {
        let kept = self.remote_faults().trap(id)?;
        kept.trap.let_go();
        Ok(Reply::Trap(describe(&kept)))
    }

    pub(super) fn remove_trap(&self, id: u64) -> Result<Reply> {
        Ok(Reply::Trap(describe(&self.remote_faults().remove_trap(id)?)))
    }

    pub(super) fn list_traps(&self) -> Reply {
        Reply::Traps { traps: self.remote_faults().traps().map(describe).collect() }
    }

    fn keep(&self, description: String, arm: impl FnOnce() -> Result<Trap>) -> Result<Reply> {
        Ok(Reply::Trap(describe(&self.remote_faults().add_trap(description, arm)?)))
    }

    fn arm(&self, spec: TrapSpec) -> Result<Trap> {
        use TrapAction::*;
        let TrapSpec {
            at, call, disk, action, on, from, table, row, path_prefix, only, skip, ..
        } = spec;
        on.iter().chain(&from).try_for_each(|node| self.party(node).map(drop))?;
        let table = table.map(|name| self.table_id(&name)).transpose()?;
        let times = if spec.always { usize::MAX } else { spec.times.unwrap_or(1) };
        let rule = Rule {
            node: on,
            table,
            row,
            path_prefix,
            disk_ops: only,
            skip,
            times,
            ..Rule::default()
        };
        let delay = spec.delay.unwrap_or_default();
        let unsuited = |place, actions| {
            let action = <&str>::from(action);
            Err(error!(InvalidInput, "{action} is no action for {place}; there are {actions}"))
        };

        if let Some(name) = at {
            let custom_name = name.strip_prefix("custom:").map(String::from);
            let breakpoint = match custom_name {
                Some(_) => Breakpoint::Custom(""),
                None => find("breakpoint", &name, Breakpoint::all())?,
            };
            let trap = self.at(breakpoint).matching(Rule { custom_name, ..rule });
            match action {
                Hold => Ok(trap.hold()),
                Delay => Ok(trap.delay(delay)),
                Pause => Ok(trap.pause()),
                Kill => Ok(trap.kill()),
                Fail => Ok(trap.fail()),
                Observe => Ok(trap.observe()),
                _ => unsuited("a breakpoint", "hold, delay, pause, kill, fail, observe"),
            }
        } else if let Some(name) = call {
            let trap = self.intercept(find("call", &name, Call::all())?);
            let trap = trap.matching(Rule { node: from, peer: on, ..rule });
            match action {
                LoseRequest => Ok(trap.lose_request()),
                LoseReply => Ok(trap.lose_reply()),
                HoldRequest => Ok(trap.hold_request()),
                HoldReply => Ok(trap.hold_reply()),
                Delay => Ok(trap.delay(delay)),
                Fail => Ok(trap.fail()),
                Observe => Ok(trap.observe()),
                _ => unsuited(
                    "a call",
                    "lose-request, lose-reply, hold-request, hold-reply, delay, fail, observe",
                ),
            }
        } else {
            let trap = self.disk(disk.expect("the trap has been validated")).matching(rule);
            match action {
                Fail => Ok(trap.fail()),
                Full => Ok(trap.full()),
                Stall => Ok(trap.stall()),
                Corrupt => Ok(trap.corrupt()),
                Observe => Ok(trap.observe()),
                _ => unsuited("the disk", "fail, full, stall, corrupt, observe"),
            }
        }
    }
}

impl TrapSpec {
    /// Refuses fields that do not go together.
    fn validate(&self) -> Result<()> {
        let Self { at, call, disk, action, delay, from, path_prefix, only, times, always, .. } =
            self;
        let places = [at.is_some(), call.is_some(), disk.is_some()];
        let rules = [
            (
                places.iter().filter(|it| **it).count() == 1,
                "a trap needs exactly one of at, call and disk",
            ),
            (
                delay.is_some() || *action != TrapAction::Delay,
                "the action delay needs a duration, in delay_ms or --delay",
            ),
            (
                delay.is_none() || *action == TrapAction::Delay,
                "only the action delay takes a duration",
            ),
            (call.is_some() || from.is_none(), "only a trap for a call takes `from`"),
            (call.is_some() || path_prefix.is_none(), "only a trap for a call takes `path_prefix`"),
            (disk.is_some() || only.is_none(), "only a trap on the disk takes `only`"),
            (times.is_none() || !always, "a trap takes `times` or `always`, and not both"),
        ];
        let broken = rules.into_iter().find(|(holds, _)| !holds);
        broken.map_or(Ok(()), |(_, rule)| Err(error!(InvalidInput, "{rule}")))
    }
}

fn describe(RemoteTrap { id, description, trap }: &RemoteTrap) -> TrapStatus {
    TrapStatus {
        trap: *id,
        description: description.clone(),
        hits: trap.hits(),
        node: trap.first_hit().map(|hit| hit.node),
        is_used_up: trap.is_used_up(),
    }
}

/// The one of `all` that displays as `name`.
fn find<T: Display>(what: &str, name: &str, all: impl Iterator<Item = T>) -> Result<T> {
    let mut names = Vec::new();
    for item in all {
        match item.to_string() {
            found if found == name => return Ok(item),
            other => names.push(other),
        }
    }
    Err(unknown(what, name, names))
}

/// Lists the names in a family, such as `before-step:`, only to somebody who has asked for that family.
fn unknown(what: &str, name: &str, mut names: Vec<String>) -> Error {
    let asked = name.split(':').next();
    for known in &mut names {
        if let Some((family, _)) =
            known.split_once(':').filter(|(family, _)| Some(*family) != asked)
        {
            *known = format!("{family}:…");
        }
    }
    names.dedup();
    error!(InvalidInput, "there is no {what} {name:?}; there are {}", listed(names))
}
