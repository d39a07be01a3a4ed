//! The monitor's port, as a program sees it. `tests/interop/monitor` has the page in a browser.

use std::net::SocketAddr;

use minicluster::zk::CreateMode;
use minicluster::{ErrorKind, MiniCluster, NodeState, Result, TableOptions};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const JSON: &str = "Content-Type: application/json\r\n";

pub struct Monitor(SocketAddr);

#[derive(Debug)]
pub struct Reply {
    pub code: u16,
    head: String,
    pub body: String,
}

pub async fn start() -> Result<(MiniCluster, Monitor)> {
    let cluster = MiniCluster::builder().tablet_servers(2).in_memory().start().await?;
    let monitor = Monitor(cluster.serve_monitor(([127, 0, 0, 1], 0))?);
    Ok((cluster, monitor))
}

impl Monitor {
    pub async fn send(&self, request: &str, headers: &str, body: &str) -> Reply {
        let mut stream = TcpStream::connect(self.0).await.unwrap();
        let framing = format!("Connection: close\r\nContent-Length: {}\r\n", body.len());
        let request = format!("{request} HTTP/1.1\r\n{headers}{framing}\r\n{body}");
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { code: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn host(&self) -> String {
        format!("Host: {}\r\n", self.0)
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &self.host(), "").await
    }

    async fn act(&self, action: Value) -> Reply {
        self.send("POST /api/act", &(self.host() + JSON), &action.to_string()).await
    }
}

impl Reply {
    #[track_caller]
    pub fn json(self) -> Value {
        assert_eq!(self.code, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    fn metric(&self, series: &str) -> Option<&str> {
        let prefix = format!("minicluster_{series} ");
        self.body.lines().find_map(|line| line.strip_prefix(&prefix))
    }
}

#[tokio::test]
async fn a_zombie_made_through_the_api_refuses_writes_and_reads_stale() -> Result<()> {
    let (cluster, monitor) = start().await?;
    let ada = |server: Value| json!({"table": "users", "row": "ada", "family": "f", "qualifier": "q", "server": server});
    for _ in 0..2 {
        monitor.act(json!({"ensure_table": {"name": "users", "splits": []}})).await.json();
    }
    monitor.act(json!({"put": [ada(Value::Null), "London"]})).await.json();
    let zombie = json!(cluster.server_for("users", "ada").await?.id());
    let from = monitor.get("/api/status").await.json()["next_event"].clone();

    monitor.act(json!({"apply": {"make_zombie": zombie}})).await.json();
    cluster.settle().await?;
    let refusal = monitor.act(json!({"put": [ada(zombie.clone()), "Atlantis"]})).await;
    assert!(refusal.code == 409 && refusal.body.contains("lease was recovered"), "{refusal:?}");
    monitor.act(json!({"put": [ada(Value::Null), "Paris"]})).await.json();
    assert_eq!(monitor.act(json!({"get": ada(zombie)})).await.json(), "London");
    assert_eq!(monitor.act(json!({"get": ada(Value::Null)})).await.json(), "Paris");

    let events = monitor.get(&format!("/api/events?from={from}")).await.json();
    let first = |kind| events.as_array().unwrap().iter().position(|e| e["kind"] == kind).unwrap();
    assert!(["ServerLost", "LogClosed", "TabletLoaded", "WriteRefused"].map(first).is_sorted());
    cluster.shutdown().await
}

#[tokio::test]
async fn a_foreign_host_name_is_refused_on_every_route() -> Result<()> {
    let (cluster, monitor) = start().await?;
    let reads = ["/", "/main.js", "/metrics", "/api/status", "/api/events?from=0", "/api/znodes"];
    let reads = reads.map(|path| (format!("GET {path}"), 200));
    let others = [("POST /api/act".into(), 400), ("GET /nothing".into(), 404)];
    for (request, usual) in reads.into_iter().chain(others) {
        let hosts = [("Host: site.example\r\n", 403), ("", 403), ("Host: localhost:1\r\n", usual)];
        for (host, code) in hosts {
            let reply = monitor.send(&request, &format!("{host}{JSON}"), "").await;
            assert_eq!(reply.code, code, "{request} with {host:?}");
            assert!(reply.head.contains("frame-ancestors 'none'"), "{request}");
        }
    }
    cluster.shutdown().await
}

#[tokio::test]
async fn an_action_needs_a_post_of_json_from_the_monitors_own_origin() -> Result<()> {
    let (cluster, monitor) = start().await?;
    let (server, kill) = (cluster.node("tserver-1")?, r#"{"apply": {"kill": "tserver-1"}}"#);
    let from = |origin: &str| format!("{}{JSON}Origin: {origin}\r\n", monitor.host());
    let own = from(&format!("http://{}", monitor.0));
    let refused = [
        ("POST", from("http://site.example"), 403),
        ("POST", from("http://127.0.0.1:1"), 403),
        ("POST", from("null"), 403),
        ("POST", monitor.host() + "Content-Type: text/plain\r\n", 415),
        ("GET", own.clone(), 405),
    ];
    for (method, headers, code) in refused {
        let reply = monitor.send(&format!("{method} /api/act"), &headers, kill).await;
        assert_eq!((reply.code, server.state()), (code, NodeState::Running), "{headers}");
    }
    monitor.send("POST /api/act", &own, kill).await.json();
    assert_eq!(server.state(), NodeState::Killed);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_bad_action_is_told_why() -> Result<()> {
    let (cluster, monitor) = start().await?;
    let cases = [
        (json!("explode"), 422, "unknown variant `explode`"),
        (json!({"apply": {"kill": "toaster"}}), 422, "is not a node's name"),
        (json!({"apply": {"kill": "tserver-9"}}), 400, "tserver-9 is no manager, server or app"),
        (json!({"apply": {"kill": "observer-0"}}), 400, "observer-0 is no manager"),
        (json!({"get": {"table": "no", "row": "r", "family": "", "qualifier": ""}}), 409, "table"),
    ];
    for (action, code, cause) in cases {
        let reply = monitor.act(action).await;
        assert!(reply.code == code && reply.body.contains(cause), "{reply:?}");
    }
    cluster.shutdown().await
}

#[tokio::test]
async fn metrics_follow_the_cluster_and_leave_out_what_cannot_be_read() -> Result<()> {
    let (cluster, monitor) = start().await?;
    cluster.client().create_table_with("users", TableOptions::new().splits(["g", "t"])).await?;
    let host = cluster.metadata_server().await?;
    let dead = format!(r#"node_condition{{node="{}",condition="dead"}}"#, host.id());
    let series = [r#"tablets{table="users"}"#, &dead, "tables", "unreadable_sources"];

    let metrics = monitor.get("/metrics").await;
    assert_eq!(series.map(|name| metrics.metric(name)), ["3", "0", "1", "0"].map(Some));
    host.kill_silently();
    let metrics = monitor.get("/metrics").await;
    assert_eq!(series.map(|name| metrics.metric(name)), [None, Some("1"), Some("1"), Some("1")]);
    cluster.shutdown().await
}

#[tokio::test]
async fn a_large_tree_is_cut_short_and_says_so() -> Result<()> {
    let (cluster, monitor) = start().await?;
    let zookeeper = cluster.connect_zookeeper();
    let data = [b"\"\xc3\xa9\x1b\xff".as_slice(), &[b'x'; 99_995]].concat();
    zookeeper.create("/big", data, CreateMode::Persistent).await?;
    for child in 0..600 {
        zookeeper.create(&format!("/big/{child}"), "", CreateMode::Ephemeral).await?;
    }
    let tree = monitor.get("/api/znodes?containing=%2Fbig").await.json();
    assert_eq!((&tree["total"], tree["znodes"].as_array().unwrap().len()), (&json!(601), 500));
    let shown = format!(r#""é\u{{1b}}\xff{}… (100000 bytes)"#, "x".repeat(1019));
    assert_eq!(tree["znodes"][0], json!({"path": "/big", "data": shown, "is_ephemeral": false}));
    cluster.shutdown().await
}

#[tokio::test]
async fn a_busy_port_is_an_error_and_connections_end_with_the_cluster() -> Result<()> {
    let (cluster, monitor) = start().await?;
    let error = cluster.serve_monitor(monitor.0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.to_string().starts_with(&format!("the monitor cannot listen on {}", monitor.0)));

    let mut idle = TcpStream::connect(monitor.0).await.unwrap();
    assert_eq!(monitor.get("/").await.code, 200);
    cluster.shutdown().await?;
    assert_eq!(idle.read(&mut [0]).await.unwrap_or(0), 0);
    Ok(())
}
