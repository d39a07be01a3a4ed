//! Holds `openapi.json` to the code. `REGENERATE=1 cargo test -p minicluster openapi` rewrites it.
//!
//! The schemas come from the types. Which reply a command gets is seen by running its example.

use std::collections::BTreeMap;

use regex::Regex;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use strum::VariantNames;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::cluster::MiniCluster;
use crate::control::{Command, Reply};
use crate::error::{Error, Result};
use crate::node::{Breakpoint, Call, EventKind};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.json");

/// A call of every command, in an order in which each succeeds.
fn examples() -> Vec<(&'static str, Value)> {
    let (none, node) = (json!({}), |name: &str| json!({ "node": name }));
    let (row, session) = (json!({ "table": "users", "row": "ada" }), json!({ "session": "0x9" }));
    vec![
        ("status", none.clone()),
        ("server-for", row.clone()),
        ("metadata-server", none.clone()),
        ("active-manager", none.clone()),
        (
            "events",
            json!({ "from": 0, "kinds": ["TabletLoaded"], "table": "users", "wait_ms": 5000 }),
        ),
        ("arm-trap", json!({ "at": "before-lock", "action": "delay", "delay_ms": 1 })),
        ("add-node", json!({ "kind": "scan_server" })),
        ("await-trap", json!({ "trap": 1, "timeout_ms": 5000 })),
        ("release-trap", json!({ "trap": 1 })),
        ("list-traps", none.clone()),
        ("remove-trap", json!({ "trap": 1 })),
        ("disown-tablet", row.clone()),
        ("settle", none.clone()),
        ("forget-tablet", row),
        ("freeze-clock", none.clone()),
        ("advance-clock", json!({ "by_ms": 86_400_000 })),
        ("run-clock", none.clone()),
        ("expire-scanners", none.clone()),
        ("pause-zookeeper", none.clone()),
        ("resume-zookeeper", none.clone()),
        ("list-zookeeper-sessions", none.clone()),
        ("lose-zookeeper-reply", json!({ "op": "get-data", "path_prefix": "/hbase" })),
        ("disconnect-zookeeper-session", session.clone()),
        ("expire-zookeeper-session", session),
        ("withhold-watch-events", node("manager-0")),
        ("pause", node("tserver-0")),
        ("resume", node("tserver-0")),
        ("suppress-halt", node("tserver-0")),
        ("delete-lock", node("tserver-0")),
        ("allow-halt", node("tserver-0")),
        ("make-zombie", node("tserver-1")),
        ("lose-power", json!({ "node": "tserver-1", "tear": true })),
        ("restart", node("tserver-1")),
        ("kill-silently", node("tserver-1")),
        ("expire-session", node("manager-0")),
        ("kill", node("tserver-0")),
        ("partition", json!({ "a": "tserver-0", "b": "everyone" })),
        ("partition-one-way", json!({ "from": "manager-0", "to": "zookeeper" })),
        ("delay", json!({ "a": "tserver-0", "b": "manager-0", "delay_ms": 500 })),
        ("heal", json!({ "a": "tserver-0", "b": "everyone" })),
        ("heal-all", none),
        ("nemesis", json!({ "seed": 7, "duration_ms": 10 })),
    ]
}

/// Runs the examples, and returns the name of each one's reply.
async fn observe_replies() -> Result<BTreeMap<&'static str, String>> {
    let period = std::time::Duration::from_millis(50);
    let builder = MiniCluster::builder().in_memory().tablet_servers(2).maintenance_period(period);
    let cluster = builder.start().await?;
    cluster.client().create_table("users").await?;
    let port = cluster.serve_zookeeper(([127, 0, 0, 1], 0))?;
    let mut outside = TcpStream::connect(port).await.unwrap();
    // ZooKeeper's handshake, with every field zero but the length and the session's timeout.
    let mut hello = [0; 32];
    (hello[3], hello[17]) = (28, 1);
    outside.write_all(&hello).await.unwrap();
    outside.read_u32().await.unwrap();
    let sessions = cluster.zookeeper().sessions();
    let session = sessions.iter().find(|session| session.client.is_some()).unwrap().id;

    let mut replies = BTreeMap::new();
    for (name, body) in examples() {
        let body = body.to_string().replace("0x9", &session.to_string());
        let reply = cluster.execute_json(name, body.as_bytes()).await;
        replies.insert(name, reply.unwrap_or_else(|error| panic!("{name}: {error}")).to_json().0);
    }
    cluster.shutdown().await.map(|()| replies)
}

/// Each variant's comment and schema, by its name. What those refer to is added to `schemas`.
fn variants<T: JsonSchema>(
    settings: SchemaSettings,
    schemas: &mut Map<String, Value>,
) -> BTreeMap<String, (Value, Value)> {
    let mut generator =
        settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
    let whole = T::json_schema(&mut generator).to_value();
    _ = generator.subschema_for::<Error>();
    schemas.extend(generator.take_definitions(true));
    let variant = |variant: &Value| {
        let (name, fields) = match variant["const"].as_str() {
            Some(name) => (name, json!({ "type": "object", "additionalProperties": false })),
            None => {
                let name = variant["required"][0].as_str().unwrap();
                (name, variant["properties"][name].clone())
            }
        };
        (name.to_owned(), (variant["description"].clone(), fields))
    };
    whole["oneOf"].as_array().unwrap().iter().map(variant).collect()
}

fn describe(observed: &BTreeMap<&str, String>) -> Value {
    let (mut schemas, mut paths) = (Map::new(), Map::new());
    let commands = variants::<Command>(SchemaSettings::draft2020_12(), &mut schemas);
    let replies = variants::<Reply>(SchemaSettings::draft2020_12().for_serialize(), &mut schemas);
    let error =
        json!({ "application/json": { "schema": { "$ref": "#/components/schemas/Error" } } });
    for (name, example) in examples() {
        let ((summary, request), (outcome, reply)) = (&commands[name], &replies[&observed[name]]);
        let operation = json!({
            "operationId": name,
            "description": summary,
            "requestBody": { "content": { "application/json": { "schema": request, "example": example } } },
            "responses": {
                "200": { "description": outcome, "content": { "application/json": { "schema": reply } } },
                "4XX": { "$ref": "#/components/responses/Error" },
            },
        });
        paths.insert(format!("/v1/{name}"), json!({ "post": operation }));
    }

    // These are strings in the types, since their values have parts or come from another enum.
    let breakpoints = Vec::from_iter(Breakpoint::all().map(|it| it.to_string()));
    let calls = Vec::from_iter(Call::all().map(|it| it.to_string()));
    let trap = &mut schemas["TrapSpec"]["properties"];
    trap["at"]["anyOf"] = json!([{ "enum": breakpoints }, { "pattern": "^custom:" }]);
    trap["call"]["anyOf"] = json!([{ "enum": calls }, { "type": "null" }]);
    schemas["EventQuery"]["properties"]["kinds"]["items"]["enum"] = json!(EventKind::VARIANTS);
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "minicluster",
            "version": "1",
            "description": "Controls a cluster, on its monitor's port. Later releases add commands, fields \
                and values of enumerations, so ignore those that you do not know.",
        },
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": { "Error": {
                "description": "400: the command is malformed, or names something unknown. 404: there is no \
                    such command. 413: it is over a limit. 409: the cluster could not carry it out. With 403, \
                    for a foreign Host or Origin, the body is plain text.",
                "content": error,
            } },
        },
    })
}

#[tokio::test]
async fn the_description_is_what_the_code_gives() -> Result<()> {
    let observed = observe_replies().await?;
    let lacking: Vec<_> =
        Command::VARIANTS.iter().filter(|it| !observed.contains_key(*it)).collect();
    assert!(lacking.is_empty(), "{lacking:?} need an example");

    // Comments have links for rustdoc, and line breaks for the editor.
    let text = format!("{:#}\n", describe(&observed)).replace("\\n", " ");
    let link = Regex::new(r"\[([^\[\]\n]+)\]\([^)]*\)|\[(`[^`]+`)\]").unwrap();
    let text = link.replace_all(&text, "$1$2");
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::write(PATH, &*text).unwrap();
    }
    assert!(
        std::fs::read_to_string(PATH).unwrap() == text,
        "{PATH} is out of date; see {}",
        file!()
    );
    Ok(())
}
