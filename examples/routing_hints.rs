//! A tablet splits and moves behind a client's back. How does the client find it again?
//!
//! Run with `cargo run --example routing_hints`.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use minicluster::{Client, MiniCluster, Result, Table};
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<()> {
    let spans = Spans::default();
    let _tracing =
        tracing::subscriber::set_default(tracing_subscriber::registry().with(spans.clone()));
    let cluster = MiniCluster::builder().tablet_servers(3).seed(1).start().await?;
    let admin = cluster.client().create_table("users").await?;
    admin.put("zoe", "info", "city", "Oslo").await?;

    let client = cluster.new_client();
    let users = client.table("users").await?;
    println!("A new client looks up the metadata tablet, and then its own:");
    assert_eq!(read(&client, &users, &spans).await?, (2, 2));

    admin.split(["m"]).await?;
    println!("\nThe tablet splits. Its server answers for the daughter, and the reply names both:");
    assert_eq!(read(&client, &users, &spans).await?, (1, 0));

    admin.move_tablet("zoe", "tserver-2".parse()?).await?;
    println!("\nThe daughter moves. Its old server refuses, and says where it went:");
    assert_eq!(read(&client, &users, &spans).await?, (2, 0));

    cluster.node("tserver-2")?.kill();
    cluster.settle().await?;
    println!("\nA dead server gives no hint, so only now does the client ask the metadata again:");
    assert_eq!(read(&client, &users, &spans).await?, (3, 1));

    println!("\n{:?}", client.stats());
    cluster.shutdown().await
}

/// Reads one cell and prints its trace. Returns how many RPCs and lookups that took.
async fn read(client: &Client, users: &Table, spans: &Spans) -> Result<(u64, u64)> {
    spans.take();
    let before = client.stats();
    assert_eq!(users.get("zoe", "info", "city").await?.unwrap(), "Oslo");
    let (after, spans) = (client.stats(), spans.take());
    for span in &spans {
        let (trace, node, call) = (&span["trace_id"], &span["node"], &span["call"]);
        match span.get("to") {
            Some(to) => println!("  trace {trace}: {node} sends {call} to {to}"),
            None => println!("  trace {trace}:   {node} serves {call}"),
        }
        assert_eq!(*trace, spans[0]["trace_id"]);
    }
    assert!(spans.last().is_some_and(|last| last["node"].starts_with("tserver")));
    Ok((after.rpcs - before.rpcs, after.lookups - before.lookups))
}

type Fields = BTreeMap<&'static str, String>;

/// Records the fields of each `call` and `serve` span.
#[derive(Clone, Default)]
struct Spans(Arc<Mutex<Vec<Fields>>>);

impl Spans {
    fn take(&self) -> Vec<Fields> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl<S: tracing::Subscriber> Layer<S> for Spans {
    fn on_new_span(&self, span: &Attributes<'_>, _: &Id, _: Context<'_, S>) {
        let mut fields = Fields::new();
        span.record(&mut |field: &Field, value: &dyn Debug| {
            fields.insert(field.name(), format!("{value:?}"));
        });
        self.0.lock().unwrap().push(fields);
    }
}
