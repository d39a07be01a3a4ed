//! ZooKeeper's operations, mostly through the `zookeeper-client` crate.

use std::time::Duration;

use zk_emulator::{Config, Server};
use zookeeper_client::{
    Acl, Acls, AddWatchMode, AuthId, AuthUser, CreateMode, Error, EventType, LockPrefix,
    MultiReadResult, MultiWriteError, MultiWriteResult, Permission,
};

use crate::raw::{self, Raw, Session};
use crate::{EPHEMERAL, Outcome, PERSISTENT, connect, soon, start};

#[tokio::test]
async fn nodes_are_created_read_changed_and_deleted() -> Outcome {
    let server = start();
    let zk = connect(&server).await;
    assert_eq!(zk.list_children("/zookeeper").await?, ["config", "quota"]);
    assert_eq!(zk.get_config().await?.0, b"");

    let (created, _) = zk.create("/a", b"one", PERSISTENT).await?;
    assert_eq!(zk.get_data("/a").await?, (b"one".to_vec(), created));
    assert_eq!(zk.set_data("/a", b"two", Some(1)).await, Err(Error::BadVersion));
    assert_eq!(zk.set_data("/a", b"two", Some(0)).await?.version, 1);

    let sequential = CreateMode::EphemeralSequential.with_acls(Acls::anyone_all());
    let (child, sequence) = zk.create("/a/n-", b"", &sequential).await?;
    assert_eq!((sequence.into_i64(), child.ephemeral_owner), (0, zk.session_id().0));
    let (names, parent) = zk.get_children("/a").await?;
    assert_eq!(
        (names, parent.cversion, parent.pzxid),
        (vec!["n-0000000000".into()], 1, child.czxid)
    );
    assert_eq!(zk.list_ephemerals("/a").await?, ["/a/n-0000000000"]);
    assert_eq!(zk.count_descendants_number("/").await?, 5);
    zk.sync("/a").await?;

    assert_eq!(zk.delete("/a", None).await, Err(Error::NotEmpty));
    zk.delete("/a/n-0000000000", Some(0)).await?;
    assert_eq!(zk.check_stat("/a/n-0000000000").await?, None);
    Ok(())
}

#[tokio::test]
async fn containers_and_ttl_nodes_are_swept() -> Outcome {
    let server = Server::start(Config::default().sweep_period(Duration::from_millis(5)), 0)?;
    let zk = connect(&server).await;
    let mut watch = zk.watch("/", AddWatchMode::PersistentRecursive).await?;
    zk.create("/box", b"", &CreateMode::Container.with_acls(Acls::anyone_all())).await?;
    zk.create("/box/item", b"", &PERSISTENT.clone().with_ttl(Duration::from_millis(1))).await?;
    let (created, deleted) = (EventType::NodeCreated, EventType::NodeDeleted);
    for expected in
        [(created, "/box"), (created, "/box/item"), (deleted, "/box/item"), (deleted, "/box")]
    {
        let event = soon(watch.changed()).await;
        assert_eq!((event.event_type, &*event.path), expected);
    }
    Ok(())
}

#[tokio::test]
async fn a_multi_applies_whole_or_names_the_operation_that_failed() -> Outcome {
    let server = start();
    let zk = connect(&server).await;
    let attempt = async |version| {
        let mut multi = zk.new_multi_writer();
        multi.add_create("/a", b"one", PERSISTENT).unwrap();
        multi.add_check_version("/a", version).unwrap();
        multi.add_set_data("/a", b"two", None).unwrap();
        multi.commit().await
    };
    let failure = MultiWriteError::OperationFailed { index: 1, source: Error::BadVersion };
    assert_eq!(attempt(1).await, Err(failure));
    assert_eq!(zk.check_stat("/a").await?, None);
    assert!(
        matches!(attempt(0).await?[2], MultiWriteResult::SetData { stat } if stat.version == 1)
    );

    let mut reads = zk.new_multi_reader();
    reads.add_get_data("/a")?;
    reads.add_get_data("/missing")?;
    reads.add_get_children("/")?;
    assert!(matches!(
        &reads.commit().await?[..],
        [
            MultiReadResult::Data { data, .. },
            MultiReadResult::Error { err: Error::NoNode },
            MultiReadResult::Children { children },
        ] if data == b"two" && children == &["a", "zookeeper"]
    ));
    Ok(())
}

#[tokio::test]
async fn access_control_lists_are_enforced() -> Outcome {
    let server = start();
    let (ada, stranger) = (connect(&server).await, connect(&server).await);
    let own = CreateMode::Persistent.with_acls(Acls::creator_all());
    assert_eq!(ada.create("/a", b"", &own).await, Err(Error::InvalidAcl));
    ada.auth("digest", b"ada:secret").await?;
    stranger.auth("digest", b"ada:guess").await?;
    let users = [AuthUser::new("ip", "127.0.0.1"), AuthUser::new("digest", "ada")];
    assert_eq!(ada.list_auth_users().await?, users);

    ada.create("/a", b"", &own).await?;
    assert_eq!(stranger.get_data("/a").await, Err(Error::NoAuth));
    let (mut acl, _) = ada.get_acl("/a").await?;
    assert_eq!(acl[0].id(), "ada:VTFFY3p38X0IKhZgzUit6nGpbgY=");

    acl.push(Acl::new(Permission::READ, AuthId::new("ip", "127.0.0.0/8")));
    acl.push(Acl::new(Permission::WRITE, AuthId::new("ip", "127.0.0.2")));
    assert_eq!(ada.set_acl("/a", &acl, Some(0)).await?.aversion, 1);
    assert_eq!(stranger.get_acl("/a").await?.0[0].id(), "ada:x");
    assert_eq!(stranger.set_data("/a", b"", None).await, Err(Error::NoAuth));
    assert_eq!(stranger.create("/a/b", b"", EPHEMERAL).await, Err(Error::NoAuth));
    Ok(())
}

#[tokio::test]
async fn watches_fire_until_they_are_removed() -> Outcome {
    let server = start();
    let (zk, writer) = (connect(&server).await, connect(&server).await);
    let (_, once) = zk.check_and_watch_stat("/a").await?;
    let mut lasting = zk.watch("/", AddWatchMode::Persistent).await?;
    let (_, removed) = zk.check_and_watch_stat("/never").await?;
    writer.create("/a", b"", PERSISTENT).await?;
    writer.delete("/a", None).await?;

    assert_eq!(soon(once.changed()).await.event_type, EventType::NodeCreated);
    for _ in 0..2 {
        assert_eq!(soon(lasting.changed()).await.event_type, EventType::NodeChildrenChanged);
    }
    assert_eq!(server.emulator().sessions()[0].watches, ["/", "/never"]);
    #[expect(deprecated, reason = "dropping it would not wait for the answer")]
    removed.remove().await?;
    assert_eq!(server.emulator().sessions()[0].watches, ["/"]);
    Ok(())
}

#[tokio::test]
async fn a_lock_passes_on_when_its_holder_expires() -> Outcome {
    let server = start();
    let (first, second) = (connect(&server).await, connect(&server).await);
    first.create("/lock", b"", PERSISTENT).await?;
    let prefix = || LockPrefix::new_curator("/lock", "latch-").unwrap();
    let _held = first.lock(prefix(), b"", Acls::anyone_all()).await?;

    server.emulator().expire_session(first.session_id().0);
    let next = soon(second.lock(prefix(), b"", Acls::anyone_all())).await?;
    assert!(next.lock_path().ends_with("0000000001"));
    Ok(())
}

#[test]
fn an_event_arrives_before_the_change_can_be_read() {
    let server = start();
    let ((mut reader, _), (mut writer, _)) =
        (Raw::connect(server.address()), Raw::connect(server.address()));
    writer.call(&raw::create("/a", b"", 0));
    for round in 0..200u8 {
        reader.call(&raw::get_data("/a", true));
        writer.send(&raw::set_data("/a", Some(&[round])));
        reader.send(&raw::get_data("/a", false));
        let (first, second) = (reader.reply().unwrap(), reader.reply().unwrap());
        assert!(first.xid == raw::EVENT || !first.body.starts_with(&raw::sized([round])));
        assert!(first.xid == raw::EVENT || second.xid == raw::EVENT);
        writer.reply().unwrap();
    }
}

#[test]
fn null_is_not_empty() {
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    zk.call(&raw::create("/a", b"", 0));
    assert_eq!(zk.call(&raw::get_data("/a", false))[..4], [0; 4]);
    zk.call(&raw::set_data("/a", None));
    assert_eq!(zk.call(&raw::get_data("/a", false))[..4], [0xff; 4]);
    assert_eq!(server.emulator().dump()[1].data, None);
}

#[test]
fn a_session_is_resumed_only_with_its_password() {
    let server = start();
    let (mut old, session) = Raw::connect(server.address());
    let (mut new, resumed) = Raw::resume(
        server.address(),
        &Session { timeout: 1, password: session.password.clone(), ..session },
    );
    assert_eq!((resumed.id, resumed.timeout), (session.id, 4000));
    assert!(old.is_closed());
    drop(old);
    new.call(&raw::create("/a", b"", 1));

    let (mut thief, refused) =
        Raw::resume(server.address(), &Session { password: vec![0; 16], ..session });
    assert_eq!((refused.id, refused.timeout), (0, 0));
    assert!(thief.is_closed());
    assert_eq!(server.emulator().sessions()[0].ephemerals, ["/a"]);
}

#[test]
fn a_silent_session_expires() -> Outcome {
    let server = Server::start(Config::default().tick(Duration::from_millis(5)), 0)?;
    let (mut zk, session) = Raw::connect(server.address());
    assert_eq!(session.timeout, 100);
    assert!(zk.is_closed());
    assert_eq!(Raw::resume(server.address(), &session).1.id, 0);
    Ok(())
}

#[tokio::test]
async fn both_kinds_of_client_share_one_tree() -> Outcome {
    let emulator = zk_emulator::Emulator::start(Config::default());
    let server = Server::expose(&emulator, ([127, 0, 0, 1], 0))?;
    let (inside, outside) = (emulator.connect(crate::PATIENCE), connect(&server).await);
    let (_, watch) = inside.watch_exists("/a").await?;

    let guess = Session { id: inside.session_id().into(), timeout: 1, password: Vec::new() };
    assert_eq!(Raw::resume(server.address(), &guess).1.id, 0);
    outside.create("/a", b"hello", EPHEMERAL).await?;
    assert_eq!(soon(watch).await?.kind, zk_emulator::EventKind::Created);

    server.stop();
    assert_eq!(
        inside.exists("/a").await.unwrap_err().kind(),
        zk_emulator::ErrorKind::ConnectionLoss
    );
    drop(server);
    assert_eq!(inside.get_data("/a").await?.0, "hello");
    Ok(())
}
