//! The cluster's status in Prometheus's text format. What cannot be read now has no samples, and is never
//! reported as zero.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::client::ClientStats;
use crate::cluster::MiniCluster;
use crate::cluster::status::{NodeStatus, Source, Status, TabletStatus};

pub(super) async fn serve(State(cluster): State<Arc<MiniCluster>>) -> impl IntoResponse {
    let (status, mut text) = (cluster.status().await, Exposition::default());
    text.nodes(&cluster, &status.nodes);
    text.tablets(&status.tablets);
    text.totals(&cluster, &status);
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.0)
}

#[derive(Default)]
struct Exposition(String);

impl Exposition {
    fn nodes(&mut self, cluster: &MiniCluster, nodes: &[NodeStatus]) {
        self.declare("node_condition", "1 for the condition that the node is in.");
        for node in nodes {
            for condition in ["running", "paused", "zombie", "dead"] {
                let labels = [("node", &*node.id.to_string()), ("condition", condition)];
                self.sample("node_condition", &labels, (node.condition() == condition).into());
            }
        }
        let mut each = |name, help, value: &dyn Fn(&NodeStatus) -> u64| {
            self.declare(name, help);
            for node in nodes {
                self.sample(name, &[("node", &node.id.to_string())], value(node));
            }
        };
        let stats = |node: &NodeStatus| -> ClientStats {
            cluster.node(node.id).map(|node| node.client_stats()).unwrap_or_default()
        };
        each("node_has_lock", "1 if the node holds its lock.", &|node| node.has_lock.into());
        each("node_starts_total", "Starts of the node.", &|node| node.incarnation.into());
        each("node_open_scanners", "Scanners that are open.", &|node| node.open_scanners as u64);
        each("node_tablets", "Tablets that it says it serves.", &|node| node.serving.len() as u64);
        each("node_rpcs_total", "Requests that it has sent.", &|node| stats(node).rpcs);
        each("node_retries_total", "Attempts that it has repeated.", &|node| stats(node).retries);
    }

    fn tablets(&mut self, tablets: &[TabletStatus]) {
        let mut sum = |name, help, value: fn(&TabletStatus) -> u64| {
            let mut sums = BTreeMap::<&str, u64>::new();
            tablets
                .iter()
                .for_each(|tablet| *sums.entry(&tablet.table).or_default() += value(tablet));
            self.declare(name, help);
            sums.into_iter().for_each(|(table, sum)| self.sample(name, &[("table", table)], sum));
        };
        sum("tablets", "Tablets in the metadata.", |_| 1);
        sum("tablets_unhosted", "Tablets with no server.", |tablet| tablet.server.is_none().into());
        sum("tablets_recovering", "Tablets with logs to replay.", |t| (!t.logs.is_empty()).into());
        sum("tablet_files", "References to sorted files.", |tablet| tablet.files as u64);
    }

    fn totals(&mut self, cluster: &MiniCluster, status: &Status) {
        let mut total = |name, help, value: Option<u64>| {
            self.declare(name, help);
            value.into_iter().for_each(|value| self.sample(name, &[], value));
        };
        let count = |what, count: usize| status.could_read(what).then_some(count as u64);
        let log_bytes = status.logs.iter().map(|log| log.size).sum();
        let sessions = cluster.zookeeper().sessions().len();
        let transactions = count(Source::Transactions, status.transactions.len());
        total("tables", "Tables.", count(Source::Tables, status.tables.len()));
        total("transactions", "Operations that are under way.", transactions);
        total("logs", "Write-ahead logs.", count(Source::Logs, status.logs.len()));
        total("log_bytes", "Their size.", status.could_read(Source::Logs).then_some(log_bytes));
        total("link_faults", "Links that are cut or slow.", Some(status.links.len() as u64));
        total("zookeeper_sessions", "Live sessions.", Some(sessions as u64));
        total("events_total", "Events since the start.", Some(status.next_event));
        total("unreadable_sources", "What did not answer.", Some(status.problems.len() as u64));
    }

    fn declare(&mut self, name: &str, help: &str) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        _ = writeln!(self.0, "# HELP minicluster_{name} {help}\n# TYPE minicluster_{name} {kind}");
    }

    fn sample(&mut self, name: &str, labels: &[(&str, &str)], value: u64) {
        let escape =
            |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels: Vec<_> =
            labels.iter().map(|(label, text)| format!("{label}=\"{}\"", escape(text))).collect();
        _ = match labels.is_empty() {
            true => writeln!(self.0, "minicluster_{name} {value}"),
            false => writeln!(self.0, "minicluster_{name}{{{}}} {value}", labels.join(",")),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_cannot_end_its_quotes_or_its_line() {
        let mut text = Exposition::default();
        text.sample("tablets", &[("table", "a\"} 1\nb\\")], 2);
        assert_eq!(text.0, concat!(r#"minicluster_tablets{table="a\"} 1\nb\\"} 2"#, "\n"));
    }
}
