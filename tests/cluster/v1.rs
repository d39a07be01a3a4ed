//! Commands as JSON over HTTP.

use minicluster::{NodeState, Result, limits};
use serde_json::{Value, json};

use crate::monitor::{Monitor, Reply, start};

impl Monitor {
    async fn post(&self, command: &str, body: &str) -> Reply {
        self.send(&format!("POST /v1/{command}"), &self.host(), body).await
    }
}

#[tokio::test]
async fn a_write_is_held_after_its_sync_and_survives_its_server() -> Result<()> {
    let (cluster, v1) = start().await?;
    let users = cluster.client().create_table("users").await?;
    let trap = r#"{"at": "after-log-sync", "action": "hold", "table": "users"}"#;
    assert_eq!(v1.post("arm-trap", trap).await.json()["trap"], 1);
    let kill = async {
        let node = v1.post("await-trap", r#"{"trap": 1}"#).await.json()["node"].clone();
        assert_eq!(v1.post("kill", &json!({ "node": node }).to_string()).await.json(), json!({}));
        Ok(node)
    };
    let (killed, ()) = tokio::try_join!(kill, users.put("ada", "f", "q", "v"))?;
    for row in [json!("ada"), json!({"base64": "/w=="})] {
        let host = v1.post("server-for", &json!({"table": "users", "row": row}).to_string()).await;
        assert_ne!(host.json()["node"].as_str().unwrap(), killed);
    }
    assert_eq!(v1.post("status", "").await.json()["tables"][0]["name"], "users");
    assert_eq!(users.get("ada", "f", "q").await?.unwrap(), "v");
    cluster.shutdown().await
}

#[tokio::test]
async fn a_bad_request_gets_its_cause_and_changes_nothing() -> Result<()> {
    let (cluster, v1) = start().await?;
    let (large, deep) = (" ".repeat(limits::MAX_COMMAND_BYTES + 1), "[".repeat(100_000));
    let cases = [
        ("", "", 404, "/v1/openapi.json lists"),
        ("kil", "{}", 404, "there are kill, kill-silently"),
        ("kill", "", 400, "missing field `node`"),
        ("kill", "tserver-0", 400, "not a JSON object"),
        ("kill", &deep, 400, "not a JSON object"),
        ("kill", &large, 413, "limit of 1048576 bytes"),
        ("kill", r#"{"node": 0}"#, 400, "kill.node: invalid type"),
        ("kill", r#"{"node": "tserver-2"}"#, 400, "has manager-0, tserver-0, tserver-1"),
        ("kill", r#"{"node": "tserver0"}"#, 400, "has manager-0, tserver-0, tserver-1"),
        ("kill", r#"{"node": "tserver-0", "silently": true}"#, 400, "unknown field `silently`"),
        ("heal-all", r#"{"node": "tserver-0"}"#, 400, "unknown field `node`"),
        ("arm-trap", r#"{"call": "write", "action": "fail", "tabel": "t"}"#, 400, "`table`"),
        ("advance-clock", r#"{"by_ms": -1}"#, 400, "advance-clock.by_ms"),
        ("server-for", r#"{"table": "t", "row": 1}"#, 400, r#"or {"base64": STRING}"#),
        ("server-for", r#"{"table": "t", "row": ""}"#, 409, "there is no table t"),
    ];
    let mut events = cluster.events();
    for (command, body, code, cause) in cases {
        let reply = v1.post(command, body).await;
        let error: Value = serde_json::from_str(&reply.body).unwrap();
        assert!(
            reply.code == code && error["message"].as_str().unwrap().contains(cause),
            "{reply:?}"
        );
    }
    assert_eq!(events.drain()?, []);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_command_needs_a_post_from_no_foreign_host_or_origin() -> Result<()> {
    let (cluster, v1) = start().await?;
    let refused = [
        ("GET", v1.host(), 405),
        ("POST", "Host: site.example\r\n".into(), 403),
        ("POST", v1.host() + "Origin: http://site.example\r\n", 403),
    ];
    for (method, headers, code) in refused {
        let reply =
            v1.send(&format!("{method} /v1/kill"), &headers, r#"{"node": "tserver-0"}"#).await;
        assert_eq!((reply.code, cluster.node("tserver-0")?.state()), (code, NodeState::Running));
    }
    assert!(v1.get("/v1/openapi.json").await.json()["paths"]["/v1/kill"]["post"].is_object());
    cluster.shutdown().await
}
