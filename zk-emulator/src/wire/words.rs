//! The four-letter words, in the formats that ZooKeeper's monitoring tools parse.

use std::env::consts;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use super::peer::Peer;
use super::service::Service;
use super::traffic::Traffic;
use crate::OpKind;
use crate::state::State;

/// Clients choose their features by the leading number, and some tools insist on a date.
const VERSION: &str =
    concat!("3.8.6-zk-emulator-", env!("CARGO_PKG_VERSION"), ", built on 1970-01-01 00:00 UTC");

pub(super) fn answer(word: &[u8; 4], service: &Service, state: &State) -> String {
    let clients = |is_brief| {
        let line = |peer: &Arc<Peer>| connection(peer, is_brief) + "\n";
        service.traffic().0.iter().map(line).collect::<String>() + "\n"
    };
    match word {
        b"ruok" => "imok".into(),
        b"isro" => "rw".into(),
        b"srvr" => format!("Zookeeper version: {VERSION}\n{}", summary(service, state)),
        b"stat" => {
            let (clients, summary) = (clients(true), summary(service, state));
            format!("Zookeeper version: {VERSION}\nClients:\n{clients}{summary}")
        }
        b"cons" => clients(false),
        b"mntr" => metrics(service, state),
        b"conf" => configuration(service),
        b"envi" => {
            let facts: [(_, &dyn Display); 3] = [
                ("zookeeper.version", &VERSION),
                ("os.name", &consts::OS),
                ("os.arch", &consts::ARCH),
            ];
            "Environment:\n".to_owned() + &lines("=", &facts)
        }
        _ => format!("{} is not implemented by zk-emulator.\n", word.escape_ascii()),
    }
}

fn lines(separator: &str, pairs: &[(&str, &dyn Display)]) -> String {
    pairs.iter().map(|(key, value)| format!("{key}{separator}{value}\n")).collect()
}

// A request is answered in the step that takes it in, so none is ever outstanding or queued.

fn summary(service: &Service, state: &State) -> String {
    let (peers, counts) = service.traffic();
    let (min, mean, max) = (counts.min_latency, counts.mean_latency(), counts.max_latency);
    lines(
        ": ",
        &[
            ("Latency min/avg/max", &format!("{min}/{mean:.4}/{max}")),
            ("Received", &counts.received),
            ("Sent", &counts.sent),
            ("Connections", &peers.len()),
            ("Outstanding", &0),
            ("Zxid", &format!("{:#x}", state.zxid())),
            ("Mode", &"standalone"),
            ("Node count", &state.totals().nodes),
        ],
    )
}

fn metrics(service: &Service, state: &State) -> String {
    let ((peers, counts), totals) = (service.traffic(), state.totals());
    lines(
        "\t",
        &[
            ("zk_version", &VERSION),
            ("zk_server_state", &"standalone"),
            ("zk_avg_latency", &format!("{:.4}", counts.mean_latency())),
            ("zk_max_latency", &counts.max_latency),
            ("zk_min_latency", &counts.min_latency),
            ("zk_packets_received", &counts.received),
            ("zk_packets_sent", &counts.sent),
            ("zk_num_alive_connections", &peers.len()),
            ("zk_outstanding_requests", &0),
            ("zk_znode_count", &totals.nodes),
            ("zk_watch_count", &totals.watches),
            ("zk_ephemerals_count", &totals.ephemerals),
            ("zk_approximate_data_size", &totals.bytes),
            ("zk_global_sessions", &totals.sessions),
            ("zk_uptime", &(service.emulator.now() - service.started)),
        ],
    )
}

fn configuration(service: &Service) -> String {
    let config = service.emulator.config();
    lines(
        "=",
        &[
            ("clientPort", &service.address.port()),
            ("secureClientPort", &-1),
            ("tickTime", &config.tick.as_millis()),
            ("maxClientCnxns", &0),
            ("minSessionTimeout", &config.negotiate(Duration::ZERO).as_millis()),
            ("maxSessionTimeout", &config.negotiate(Duration::MAX).as_millis()),
            ("serverId", &0),
        ],
    )
}

fn connection(peer: &Peer, is_brief: bool) -> String {
    let Traffic { counts, session, last_xid, last } = peer.outbox().traffic;
    let (address, is_reading) = (peer.address, u8::from(session.is_some()));
    let mut line = format!(
        " /{address}[{is_reading}](queued=0,recved={},sent={}",
        counts.received, counts.sent
    );
    if let Some((id, timeout)) = session.filter(|_| !is_brief) {
        let (operation, timeout) = (last.kind.map_or("SESS", abbreviation), timeout.as_millis());
        line += &format!(",sid={id},lop={operation},est={},to={timeout}", peer.established);
        line.extend(last_xid.map(|xid| format!(",lcxid={xid:#x}")));
        line += &format!(",lzxid={:#x},lresp={},llat={}", last.zxid, last.time, last.latency);
        let (min, mean, max) = (counts.min_latency, counts.mean_latency(), counts.max_latency);
        line += &format!(",minlat={min},avglat={mean:.0},maxlat={max}");
    }
    line + ")"
}

fn abbreviation(kind: OpKind) -> &'static str {
    match kind {
        OpKind::Create => "CREA",
        OpKind::Delete => "DELE",
        OpKind::SetData => "SETD",
        OpKind::SetAcl => "SETA",
        OpKind::Check => "CHEC",
        OpKind::Multi => "MULT",
        OpKind::Exists => "EXIS",
        OpKind::GetData => "GETD",
        OpKind::GetChildren => "GETC",
        OpKind::GetAcl => "GETA",
        OpKind::GetAllChildrenNumber => "GETACN",
        OpKind::GetEphemerals => "GETE",
        OpKind::MultiRead => "MLTR",
        OpKind::Sync => "SYNC",
        OpKind::AddWatch => "ADDW",
        OpKind::CheckWatches => "CHKW",
        OpKind::RemoveWatches => "REMW",
        OpKind::SetWatches => "SETW",
        OpKind::Auth => "AUTH",
        OpKind::WhoAmI => "HOMI",
        OpKind::Ping => "PING",
        OpKind::Close => "CLOS",
    }
}
