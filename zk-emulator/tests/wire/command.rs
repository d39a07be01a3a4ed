//! The `zk-emulator` command.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::raw::{self, Raw, Session};
use crate::{Outcome, start};

fn command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_zk-emulator"))
}

#[test]
fn it_serves_takes_hooks_and_ends_with_its_input() -> Outcome {
    let arguments = ["--port", "0", "--control"];
    let mut child =
        command().args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.next().unwrap().strip_prefix("listening on ").unwrap().parse()?;
    let (mut zk, Session { id, .. }) = Raw::connect(address);
    zk.call(&raw::create("/a", b"\x1b[2J\n", 1));

    writeln!(child.stdin.take().unwrap(), "dump\nexpire {id:#x}\nexpire {id}\n\nexpire\nsessions")?;
    let answers: Vec<String> = lines.collect();
    assert_eq!(answers[1], format!(r#"/a version=0 owner={id:#x} data="\x1b[2J\n""#));
    let missing = "error: the following required arguments were not provided: <SESSION>";
    let closed = format!("error: no session {id:#x} is open");
    assert_eq!(answers[5..], ["ok", "ok", &closed, missing, "ok"]);
    assert!(child.wait()?.success());
    Ok(())
}

#[test]
fn a_busy_port_exits_with_1_and_a_usage_error_with_2() -> Outcome {
    let server = start();
    let busy = command().args(["--port", &server.address().port().to_string()]).output()?;
    assert_eq!(busy.status.code(), Some(1));
    assert!(String::from_utf8(busy.stderr)?.contains("choose another port"));
    assert_eq!(command().args(["--port", "99999"]).output()?.status.code(), Some(2));
    Ok(())
}

/// Until it has loaded its program, a child has a copy of each of its parent's sockets.
#[test]
fn a_server_restarts_while_its_process_spawns_others() {
    let server = start();
    std::thread::scope(|scope| {
        let spawner =
            scope.spawn(|| (0..50).for_each(|_| _ = command().arg("--version").output().unwrap()));
        while !spawner.is_finished() {
            server.restart().unwrap();
        }
    });
}

/// Other systems have only one loopback address.
#[cfg(target_os = "linux")]
#[test]
fn it_listens_on_the_address_that_it_is_given() -> Outcome {
    let arguments = ["--bind", "127.0.0.2", "--port", "0", "--control"];
    let output = command().args(arguments).stdin(Stdio::null()).output()?;
    assert!(String::from_utf8(output.stdout)?.starts_with("listening on 127.0.0.2:"));
    Ok(())
}
