//! What the gateway's `Control` method takes and gives, in JSON.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cluster::MiniCluster;
use crate::control::hook::Hook;
use crate::control::{Command, EventQuery, Reply};
use crate::error::{Result, error};
use crate::schema::{NodeKind, limits};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request {
    /// Its answer is the [`Reply`].
    Execute(Command),

    // Short forms, which every release understands. Their answer is only the value within the reply.
    Apply(Hook),
    Add {
        kind: NodeKind,
        group: Option<String>,
    },
    Settle,
    Status,
    Events {
        from: u64,
        wait: Duration,
    },
}

impl MiniCluster {
    pub(super) async fn answer(&self, request: &str) -> Result<Value> {
        limits::check("command", request.len(), limits::MAX_COMMAND_BYTES)?;
        let unknown =
            |cause| error!(Unsupported, "the cluster does not know this command: {cause}");
        let command = match serde_json::from_str(request).map_err(unknown)? {
            Request::Execute(command) => return Ok(json!(self.execute(command).await?)),
            Request::Apply(hook) => hook.into(),
            Request::Add { kind, group } => Command::AddNode { kind, group },
            Request::Settle => Command::Settle,
            Request::Status => Command::Status,
            Request::Events { from, wait } => Command::Events(EventQuery::since(from).wait(wait)),
        };
        Ok(match self.execute(command).await? {
            Reply::Node { node } => json!(node),
            Reply::Status(status) => json!(status),
            Reply::Events { events, .. } => json!(events),
            _ => Value::Null,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_requests_of_released_clients_get_the_answers_that_those_expect() -> Result<()> {
        let cluster = MiniCluster::builder().in_memory().start().await?;
        let added = cluster.answer(r#"{"add":{"kind":"tablet_server","group":null}}"#).await?;
        assert_eq!(added, "tserver-1");
        let from = cluster.answer(r#""status""#).await?["next_event"].clone();
        assert_eq!(cluster.answer(r#"{"apply":{"kill":"tserver-1"}}"#).await?, Value::Null);
        assert_eq!(cluster.answer(r#""settle""#).await?, Value::Null);
        let read = json!({"events": {"from": from, "wait": {"secs": 1, "nanos": 0}}});
        let events = cluster.answer(&read.to_string()).await?;
        let stopped = events.as_array().unwrap().iter().find(|event| event["kind"] == "Stopped");
        assert_eq!(stopped.unwrap()["detail"], "state: Killed");
        cluster.shutdown().await
    }
}
