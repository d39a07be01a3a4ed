//! How the replies to control commands are printed.

use std::time::{Duration, SystemTime};

use minicluster::control::{Reply, SessionStatus, TrapStatus};
use serde_json::json;

use crate::output::{Outcome, Output};

impl Output {
    pub(crate) fn reply(&mut self, reply: Reply) -> Outcome {
        match reply {
            Reply::Node { node, .. } => self.print(node, &json!({ "node": node })),
            Reply::Count { count, .. } => self.print(count, &json!({ "count": count })),
            Reply::Clock { now_ms, is_frozen, .. } => {
                let text =
                    format!("{} {}", time(now_ms), if is_frozen { "frozen" } else { "running" });
                self.print(text, &json!({ "now_ms": now_ms, "is_frozen": is_frozen }))
            }
            Reply::Trap(trap) => self.trap(&trap),
            Reply::Traps { traps, .. } => traps.iter().try_for_each(|trap| self.trap(trap)),
            Reply::Sessions { sessions, .. } => sessions.iter().try_for_each(|it| self.session(it)),
            _ => self.done("ok"),
        }
    }

    fn trap(&mut self, status: &TrapStatus) -> Outcome {
        let TrapStatus { trap, description, hits, node, is_used_up, .. } = status;
        let first = node.map(|node| format!(", first {node}")).unwrap_or_default();
        let state = if *is_used_up { ", used up" } else { "" };
        self.print(format_args!("{trap}\t{description}\thits: {hits}{first}{state}"), status)
    }

    fn session(&mut self, status: &SessionStatus) -> Outcome {
        let SessionStatus { session, timeout_ms, client, ephemerals, .. } = status;
        let client = client.as_deref().unwrap_or("-");
        let line = format!("{session}\t{timeout_ms}ms\t{client}\t{}", ephemerals.join(" "));
        self.print(line.trim_end(), status)
    }
}

pub(crate) fn time(millis: u64) -> humantime::Rfc3339Timestamp {
    humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + Duration::from_millis(millis))
}
