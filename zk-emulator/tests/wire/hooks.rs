//! The hooks, as a client on a socket feels them.

use std::io::ErrorKind;
use std::net::TcpStream;
use std::time::Duration;

use zk_emulator::OpKind;
use zookeeper_client::{Error, EventType, SessionState};

use crate::raw::{self, Raw};
use crate::{EPHEMERAL, Outcome, connect, soon, start};

#[tokio::test]
async fn an_expired_client_is_told_so_and_loses_its_nodes() -> Outcome {
    let server = start();
    let zk = connect(&server).await;
    zk.create("/mine", b"", EPHEMERAL).await?;
    let mut states = zk.state_watcher();

    assert!(server.emulator().expire_session(zk.session_id().0));
    while soon(states.changed()).await != SessionState::Expired {}
    assert!(server.emulator().dump().iter().all(|node| node.path != "/mine"));
    Ok(())
}

#[tokio::test]
async fn a_disconnected_client_comes_back_and_hears_what_it_missed() -> Outcome {
    let server = start();
    let (zk, (mut writer, _)) = (connect(&server).await, Raw::connect(server.address()));
    zk.create("/mine", b"", EPHEMERAL).await?;
    let (_, _, missed) = zk.get_and_watch_data("/mine").await?;

    // The client shares this thread, so it cannot reconnect before the write.
    assert!(server.emulator().disconnect(zk.session_id().0));
    writer.call(&raw::set_data("/mine", None));
    assert_eq!(soon(missed.changed()).await.event_type, EventType::NodeDataChanged);
    Ok(())
}

/// By hand, since `zookeeper-client` 0.11 does not send its lasting watches again.
#[test]
fn a_lasting_watch_ends_with_its_connection_until_it_is_restored() {
    let server = start();
    let (mut zk, session) = Raw::connect(server.address());
    zk.call(&raw::watch_recursively("/"));
    server.emulator().disconnect(session.id);

    let (mut zk, _) = Raw::resume(server.address(), &session);
    zk.call(&raw::create("/unseen", b"", 0));
    let zxid_and_other_lists = [0; 8 + 4 * 4];
    zk.call(&raw::request(105, &[&zxid_and_other_lists, &[0, 0, 0, 1], &raw::sized("/")]));
    zk.send(&raw::create("/seen", b"", 0));
    assert_eq!(zk.event(), "/seen");
}

#[tokio::test]
async fn a_lost_reply_leaves_its_request_applied() -> Outcome {
    let server = start();
    let zk = connect(&server).await;
    let lost = server.emulator().lose_reply(OpKind::Create);
    assert_eq!(zk.create("/a", b"", EPHEMERAL).await, Err(Error::ConnectionLoss));
    assert_eq!(lost.victim(), Some(zk.session_id().0.into()));
    assert_eq!(zk.create("/a", b"", EPHEMERAL).await, Err(Error::NodeExists));
    Ok(())
}

#[test]
fn requests_before_a_lost_reply_are_answered_and_those_after_it_are_not_applied() {
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    server.emulator().lose_reply(zk_emulator::RequestFilter::any().path_prefix("/b"));
    assert_eq!(
        zk.call(&["/a", "/b", "/c"].map(|path| raw::create(path, b"", 1)).concat()),
        raw::sized("/a")
    );
    assert!(zk.is_closed());
    assert_eq!(server.emulator().sessions()[0].ephemerals, ["/a", "/b"]);
}

#[test]
fn held_events_arrive_in_order_on_release_even_on_a_later_connection() {
    let server = start();
    let (mut zk, session) = Raw::connect(server.address());
    zk.call(&raw::watch_recursively("/"));
    assert!(server.emulator().withhold_watch_events(session.id));
    zk.call(&raw::create("/b", b"", 0));
    zk.call(&raw::create("/a", b"", 0));
    server.emulator().release_watch_events(session.id);
    assert_eq!([zk.event(), zk.event()], ["/b", "/a"]);

    server.emulator().withhold_watch_events(session.id);
    zk.call(&raw::create("/c", b"", 0));
    server.emulator().disconnect(session.id);
    server.emulator().release_watch_events(session.id);
    assert_eq!(Raw::resume(server.address(), &session).0.event(), "/c");
}

#[test]
fn a_paused_server_answers_when_it_resumes() -> Outcome {
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    server.emulator().pause();
    zk.send(&raw::create("/a", b"", 0));
    zk.0.set_read_timeout(Some(Duration::from_millis(50)))?;
    assert!(zk.0.peek(&mut [0]).is_err());
    assert_eq!(server.emulator().dump().len(), 4);

    server.emulator().resume();
    zk.0.set_read_timeout(Some(crate::PATIENCE))?;
    assert_eq!(zk.reply().unwrap().body, raw::sized("/a"));
    Ok(())
}

#[tokio::test]
async fn a_restarted_server_has_its_port_its_tree_and_its_sessions() -> Outcome {
    let server = start();
    let zk = connect(&server).await;
    zk.create("/mine", b"kept", EPHEMERAL).await?;
    let mut states = zk.state_watcher();

    server.stop();
    assert_eq!(
        TcpStream::connect(server.address()).unwrap_err().kind(),
        ErrorKind::ConnectionRefused
    );
    assert_eq!(soon(states.changed()).await, SessionState::Disconnected);
    server.restart()?;
    assert_eq!(soon(states.changed()).await, SessionState::SyncConnected);
    assert_eq!(zk.get_data("/mine").await?.0, b"kept");
    Ok(())
}

#[test]
fn connections_close_when_the_server_is_dropped_or_shut_down() {
    let (dropped, shut_down) = (start(), start());
    let mut clients = [&dropped, &shut_down].map(|server| Raw::connect(server.address()).0);
    drop(dropped);
    shut_down.emulator().shutdown();
    assert!(clients.iter_mut().all(Raw::is_closed));
    assert!(shut_down.restart().unwrap_err().to_string().contains("shut down"));
}
