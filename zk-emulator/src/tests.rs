use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::{Instant, advance, sleep};

use crate::CreateMode::*;
use crate::link::Direct;
use crate::*;

const TIMEOUT: Duration = Duration::from_secs(30);

fn start() -> (Emulator, Client) {
    let emulator = Emulator::start(Config::default().start_time(SystemTime::UNIX_EPOCH));
    let client = emulator.connect(TIMEOUT);
    (emulator, client)
}

fn failure<T: std::fmt::Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

fn fired(watch: &mut Watch) -> Option<EventKind> {
    watch.now_or_never().map(|event| event.unwrap().kind)
}

#[tokio::test(start_paused = true)]
async fn stats_follow_data_and_children() -> Result<()> {
    let (_emulator, zk) = start();
    zk.create("/a", "one", Persistent).await?;
    let (data, created) = zk.get_data("/a").await?;
    assert_eq!((&data[..], created.version, created.data_length), (&b"one"[..], 0, 3));
    assert_eq!((created.mzxid, created.pzxid), (created.czxid, created.czxid));

    sleep(Duration::from_secs(1)).await;
    let set = zk.set_data("/a", "three", Some(0)).await?;
    assert_eq!((set.version, set.ctime, set.mtime, set.data_length), (1, 0, 1000, 5));
    assert_eq!((set.czxid, set.mzxid), (created.czxid, created.czxid + 1));

    zk.create("/a/x", "", Persistent).await?;
    zk.create("/a/y", "", Persistent).await?;
    zk.delete("/a/x", Some(0)).await?;
    let parent = zk.exists("/a").await?.unwrap();
    assert_eq!((parent.cversion, parent.num_children, parent.version), (3, 1, 1));
    assert_eq!((parent.mzxid, parent.pzxid), (set.mzxid, set.mzxid + 3));
    assert_eq!(zk.get_children("/a").await?, ["y"]);
    Ok(())
}

#[tokio::test]
async fn each_refusal_has_its_own_error() -> Result<()> {
    let (_emulator, zk) = start();
    zk.create("/a", "", Persistent).await?;
    zk.create("/a/e", "", Ephemeral).await?;

    assert_eq!(failure(zk.create("/a", "", Persistent).await), ErrorKind::NodeExists);
    assert_eq!(failure(zk.create("/", "", Persistent).await), ErrorKind::NodeExists);
    assert_eq!(failure(zk.create("/b/c", "", Persistent).await), ErrorKind::NoNode);
    let child = zk.create("/a/e/c", "", Persistent).await;
    assert_eq!(failure(child), ErrorKind::NoChildrenForEphemerals);
    assert_eq!(failure(zk.delete("/a", Some(7)).await), ErrorKind::BadVersion);
    assert_eq!(failure(zk.delete("/a", None).await), ErrorKind::NotEmpty);
    assert_eq!(failure(zk.delete("/", None).await), ErrorKind::BadArguments);
    assert_eq!(failure(zk.set_data("/a", "", Some(1)).await), ErrorKind::BadVersion);
    assert_eq!(failure(zk.get_data("/b").await), ErrorKind::NoNode);
    let huge = zk.set_data("/a", vec![0; 1 << 20], None).await;
    assert_eq!(failure(huge), ErrorKind::BadArguments);
    for path in ["", "a", "/a/", "//a", "/a/./b", "/a/..", "/a\0", "/\u{1f600}"] {
        assert_eq!(failure(zk.create(path, "", Persistent).await), ErrorKind::BadArguments);
        assert_eq!(failure(zk.exists(path).await), ErrorKind::BadArguments, "{path:?}");
    }
    Ok(())
}

#[tokio::test]
async fn sequence_numbers_count_creations_and_never_repeat() -> Result<()> {
    let (_emulator, zk) = start();
    zk.create("/q", "", Persistent).await?;
    assert_eq!(zk.create("/q/n-", "", PersistentSequential).await?, "/q/n-0000000000");
    zk.delete("/q/n-0000000000", None).await?;
    zk.create("/q/plain", "", Persistent).await?;
    assert_eq!(zk.create("/q/", "", EphemeralSequential).await?, "/q/0000000002");
    Ok(())
}

#[tokio::test]
async fn a_failed_multi_changes_nothing_and_fires_no_watch() -> Result<()> {
    let (emulator, zk) = start();
    zk.create("/a", "old", Persistent).await?;
    zk.create("/a/kept", "", Ephemeral).await?;
    let before = (zk.get_data("/a").await?, zk.get_data("/a/kept").await?);
    let (_, mut watch) = zk.watch_children("/a").await?;
    let ops = [
        Op::set_data("/a", "new", None),
        Op::create("/a/n-", "", EphemeralSequential),
        Op::delete("/a/kept", None),
    ];

    let failing = ops.iter().cloned().chain([Op::check("/a", Some(0))]);
    let error = zk.multi(failing).await.unwrap_err();
    assert_eq!((error.kind(), error.failed_op()), (ErrorKind::BadVersion, Some(3)));
    assert_eq!((zk.get_data("/a").await?, zk.get_data("/a/kept").await?), before);
    assert_eq!(fired(&mut watch), None);

    let results = zk.multi(ops).await?;
    assert!(matches!(&results[1], OpResult::Created { path, .. } if path == "/a/n-0000000001"));
    assert_eq!(fired(&mut watch), Some(EventKind::ChildrenChanged));
    zk.close().await?;
    assert!(emulator.connect(TIMEOUT).get_children("/a").await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn a_watch_has_fired_by_the_time_its_change_can_be_read() -> Result<()> {
    let (emulator, zk) = start();
    let writer = emulator.connect(TIMEOUT);
    let (_, mut created) = zk.watch_exists("/a").await?;
    writer.create("/a", "", Persistent).await?;
    assert_eq!(fired(&mut created), Some(EventKind::Created));

    let (_, _, mut data) = zk.watch_data("/a").await?;
    let (_, mut children) = zk.watch_children("/a").await?;
    writer.set_data("/a", "x", None).await?;
    assert_eq!((fired(&mut data), fired(&mut children)), (Some(EventKind::DataChanged), None));

    let (_, _, mut data) = zk.watch_data("/a").await?;
    writer.delete("/a", None).await?;
    assert_eq!(fired(&mut data), Some(EventKind::Deleted));
    assert_eq!(fired(&mut children), Some(EventKind::Deleted));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_session_lives_by_heartbeat_and_expires_without() -> Result<()> {
    let (emulator, beating) = start();
    let (silent, _unpolled) = emulator.connect_over(Direct, TIMEOUT);
    beating.create("/beating", "", Ephemeral).await?;
    sleep(Duration::from_millis(500)).await;
    silent.create("/silent", "", Ephemeral).await?;
    let (_, orphaned) = silent.watch_exists("/never").await?;

    let began = Instant::now();
    let (_, gone) = beating.watch_exists("/silent").await?;
    assert_eq!(gone.await?.kind, EventKind::Deleted);
    assert!((TIMEOUT..=TIMEOUT + Duration::from_secs(2)).contains(&began.elapsed()));
    assert_eq!(failure(orphaned.await), ErrorKind::SessionExpired);
    assert_eq!(failure(silent.exists("/").await), ErrorKind::SessionExpired);
    assert!(silent.is_expired());

    sleep(10 * TIMEOUT).await;
    assert_eq!(beating.get_children("/").await?, ["beating", "zookeeper"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_jump_of_the_clock_expires_nobody() {
    let (emulator, zk) = start();
    tokio::task::yield_now().await;
    for _ in 0..50 {
        advance(100 * TIMEOUT).await;
    }
    assert_eq!(emulator.sessions()[0].id, zk.session_id());
}

#[tokio::test(start_paused = true)]
async fn a_dropped_client_leaves_its_session_to_time_out() {
    let (emulator, zk) = start();
    drop(zk);
    sleep(TIMEOUT / 2).await;
    assert_eq!(emulator.sessions().len(), 1);
    sleep(TIMEOUT).await;
    assert_eq!(emulator.sessions(), []);
}

#[tokio::test]
async fn timeouts_are_brought_to_between_two_and_twenty_ticks() {
    let (emulator, _) = start();
    assert_eq!(emulator.connect(Duration::ZERO).session_timeout(), Duration::from_secs(4));
    assert_eq!(emulator.connect(Duration::MAX).session_timeout(), Duration::from_secs(40));
}

#[tokio::test]
async fn a_lost_request_has_no_effect_and_a_lost_reply_has() -> Result<()> {
    /// Delivers or loses messages in the order given, last first.
    struct Script(Mutex<Vec<Delivery>>);

    #[async_trait]
    impl Link for Script {
        async fn request(&self, _: Message<'_>) -> Delivery {
            self.0.lock().pop().unwrap_or(Delivery::Deliver)
        }

        async fn reply(&self, message: Message<'_>) -> Delivery {
            self.request(message).await
        }
    }

    let (emulator, _) = start();
    let script = vec![Delivery::Lose, Delivery::Deliver, Delivery::Lose];
    let (zk, _heartbeat) = emulator.connect_over(Script(script.into()), TIMEOUT);
    assert_eq!(failure(zk.create("/request", "", Persistent).await), ErrorKind::ConnectionLoss);
    assert_eq!(failure(zk.create("/reply", "", Persistent).await), ErrorKind::ConnectionLoss);
    assert_eq!(zk.get_children("/").await?, ["reply", "zookeeper"]);
    Ok(())
}

#[tokio::test]
async fn shutdown_ends_old_and_new_sessions() {
    let (emulator, zk) = start();
    emulator.shutdown();
    for zk in [zk, emulator.connect(TIMEOUT)] {
        assert!(zk.is_expired());
        assert_eq!(failure(zk.exists("/").await), ErrorKind::SessionExpired);
    }
}

#[tokio::test(start_paused = true)]
async fn containers_and_ttl_nodes_go_at_a_sweep_once_they_are_due() -> Result<()> {
    let (emulator, zk) = start();
    let ttl = Duration::from_secs(90);
    zk.create("/box", "", Container).await?;
    zk.create("/box/item", "", Persistent).await?;
    zk.create("/unused", "", Container).await?;
    zk.create("/ttl", "", PersistentWithTtl(ttl)).await?;
    zk.create("/ttl-", "", PersistentSequentialWithTtl(ttl)).await?;
    let zero = zk.create("/zero", "", PersistentWithTtl(Duration::ZERO)).await;
    assert_eq!(failure(zero), ErrorKind::BadArguments);

    sleep(Duration::from_secs(61)).await;
    zk.set_data("/ttl", "renewed", None).await?;
    sleep(Duration::from_secs(60)).await;
    assert_eq!(zk.get_children("/").await?, ["box", "ttl", "unused", "zookeeper"]);

    zk.delete("/box/item", None).await?;
    sleep(Duration::from_secs(31)).await;
    emulator.sweep();
    assert_eq!(zk.get_children("/").await?, ["unused", "zookeeper"]);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_pause_stalls_requests_and_ages_no_session() -> Result<()> {
    let (emulator, zk) = start();
    emulator.pause();
    let mut create = std::pin::pin!(zk.create("/a", "", Ephemeral));
    assert!(tokio::time::timeout(10 * TIMEOUT, &mut create).await.is_err());
    emulator.resume();
    assert_eq!(create.await?, "/a");
    Ok(())
}

#[tokio::test]
async fn only_the_chosen_reply_is_lost() -> Result<()> {
    let (emulator, zk) = start();
    let other = emulator.connect(TIMEOUT);
    let filter = RequestFilter::from(OpKind::Create).path_prefix("/b").session(zk.session_id());
    let lost = emulator.lose_reply(filter);
    zk.create("/a", "", Persistent).await?;
    other.create("/b", "", Persistent).await?;
    zk.set_data("/b", "", None).await?;
    assert_eq!(lost.victim(), None);

    assert_eq!(failure(zk.create("/b/c", "", Persistent).await), ErrorKind::ConnectionLoss);
    assert_eq!(lost.victim(), Some(zk.session_id()));
    assert_eq!(failure(zk.create("/b/c", "", Persistent).await), ErrorKind::NodeExists);
    Ok(())
}
