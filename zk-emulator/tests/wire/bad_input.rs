//! Clients that misbehave harm only themselves.

use std::io::{ErrorKind, Read};
use std::net::Shutdown;

use zk_emulator::{Config, Server};

use crate::raw::{self, Raw, sized};
use crate::{Outcome, start};

#[test]
fn a_bad_frame_closes_its_connection_alone() -> Outcome {
    let server = start();
    let (mut bystander, _) = Raw::connect(server.address());
    let huge = i32::MAX.to_be_bytes();
    for frame in [
        huge.to_vec(),
        (1i32 << 20).to_be_bytes().to_vec(),
        vec![0xff; 4],
        sized([0; 3]),
        raw::request(4, &[&huge]),
        raw::request(1, &[&sized("/a"), &sized(""), &huge]),
        raw::request(14, &[&[0, 0, 0, 4, 0, 0, 0, 0, 0], &sized("/a"), &[0]]),
    ] {
        let (mut zk, session) = Raw::connect(server.address());
        zk.send(&frame);
        assert!(zk.is_closed(), "{frame:?}");
        assert_eq!(Raw::resume(server.address(), &session).1, session);
    }

    let (mut truncated, _) = Raw::connect(server.address());
    truncated.send(&raw::create("/a", b"", 0)[..20]);
    truncated.0.shutdown(Shutdown::Write)?;
    assert!(truncated.is_closed());
    bystander.call(&raw::create("/a", b"", 0));
    Ok(())
}

#[test]
fn the_size_limit_is_exact_and_adjustable() -> Outcome {
    let overhead = raw::set_data("/", Some(b"")).len() - 4;
    for (config, limit) in
        [(Config::default(), 0xf_ffff), (Config::default().max_frame_bytes(3 << 20), 3 << 20)]
    {
        let server = Server::start(config, 0)?;
        let (mut zk, _) = Raw::connect(server.address());
        zk.call(&raw::set_data("/", Some(&vec![0; limit - overhead])));
        zk.send(&(limit as i32 + 1).to_be_bytes());
        assert!(zk.is_closed());
    }
    Ok(())
}

#[test]
fn a_sasl_login_gets_no_error_and_no_token() {
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    assert_eq!(zk.call(&raw::request(102, &[&raw::sized("")])), (-1_i32).to_be_bytes());
    zk.call(&raw::create("/a", b"", 0));
}

#[test]
fn a_client_of_an_earlier_emulator_does_not_disconnect_a_new_one() {
    let (_, old) = Raw::connect(start().address());
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    assert_eq!(Raw::resume(server.address(), &old).1.timeout, 0);
    zk.call(&raw::create("/a", b"", 0));
}

#[test]
fn what_is_left_out_is_answered_as_unimplemented() -> Outcome {
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    let (reconfig, unknown) = (16, 999);
    for opcode in [reconfig, unknown] {
        zk.send(&raw::request(opcode, &[]));
        assert_eq!(zk.reply().unwrap().error, -6);
    }
    assert!(zk.is_closed());

    let (mut tls, mut alert) = (Raw::open(server.address()), Vec::new());
    tls.send(&[0x16, 0x03, 0x01, 0x02, 0x00]);
    tls.0.read_to_end(&mut alert)?;
    assert_eq!(alert[0], 0x15);
    Ok(())
}

#[test]
fn requests_wait_for_a_client_that_does_not_read() {
    let server = start();
    let ((mut slow, _), (mut other, _)) =
        (Raw::connect(server.address()), Raw::connect(server.address()));
    other.call(&raw::create("/big", &vec![0; 1_000_000], 0));
    slow.send(&[raw::get_data("/big", false).repeat(100), raw::create("/last", b"", 0)].concat());
    slow.reply().unwrap();
    for _ in 0..200 {
        other.send(&raw::get_data("/last", false));
        assert_eq!(other.reply().unwrap().error, -101);
    }
    assert_eq!((0..100).map_while(|_| slow.reply()).last().unwrap().body, sized("/last"));
}

#[test]
fn events_do_not_pile_up_without_bound() {
    let server = start();
    let [(mut deaf, deaf_session), (mut held, held_session), (mut writer, _)] =
        [(); 3].map(|()| Raw::connect(server.address()));
    let path = "/".to_owned() + &"n".repeat(500_000);
    writer.call(&raw::create(&path, b"", 0));
    deaf.call(&raw::watch_recursively("/"));
    held.call(&raw::watch_recursively("/"));
    server.emulator().withhold_watch_events(held_session.id);
    for _ in 0..120 {
        writer.call(&raw::set_data(&path, None));
    }

    assert!(std::iter::from_fn(|| deaf.reply()).count() < 120);
    assert_eq!(Raw::resume(server.address(), &deaf_session).1, deaf_session);
    assert_eq!(Raw::resume(server.address(), &held_session).1.id, 0);
}

#[test]
fn a_small_multi_read_cannot_ask_for_a_huge_reply() {
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    zk.call(&raw::create("/big", &vec![0; 1_000_000], 0));
    let read = [&[0, 0, 0, 4, 0, 0, 0, 0, 0], &sized("/big")[..], &[0]].concat();
    zk.send(&raw::request(22, &[&read.repeat(10_000), &[1; 9]]));
    assert_eq!(zk.reply().unwrap().error, -5);
}

#[test]
fn a_small_multi_cannot_expand_into_huge_acls() {
    let server = start();
    let (mut zk, _) = Raw::connect(server.address());
    let credentials = "u".repeat(500_000) + ":password";
    zk.call(&raw::request(100, &[&[0; 4], &sized("digest"), &sized(credentials)]));
    let acl = [&[0, 0, 0, 1, 0, 0, 0, 31], &sized("auth")[..], &sized("")].concat();
    let sequential = [0, 0, 0, 2];
    let create = [&[0, 0, 0, 1, 0, 0, 0, 0, 0], &sized("/")[..], &sized(""), &acl, &sequential];
    for count in [2, 100] {
        zk.call(&raw::request(14, &[&create.concat().repeat(count), &[1; 9]]));
        assert_eq!(server.emulator().dump().len(), 4 + 2);
    }
}

#[test]
fn a_busy_port_is_named_in_the_error() {
    let server = start();
    let error = Server::start(Config::default(), server.address().port()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AddrInUse);
    assert!(error.to_string().contains(&server.address().to_string()), "{error}");
}
