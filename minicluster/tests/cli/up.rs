//! `minicluster up`, and what needs no cluster.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::fixture::{Up, command, lines, minicluster, run};

#[cfg(unix)]
#[tokio::test]
async fn a_signal_stops_it_cleanly() {
    // If the tests run under nohup, a child would ignore SIGHUP as they do. It does not inherit a handler.
    #[cfg(unix)]
    let _handler = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).unwrap();
    for signal in ["INT", "TERM", "HUP", "QUIT"] {
        let mut up = Up::start("");
        let mut zookeeper =
            TcpStream::connect(up.addresses["zookeeper"].as_str().unwrap()).unwrap();
        zookeeper.write_all(b"ruok").unwrap();
        assert_eq!(std::io::read_to_string(zookeeper).unwrap(), "imok");
        let files = |up: &Up| up.scratch.path().read_dir().unwrap().count();
        assert_eq!(files(&up), 1);

        let kill = format!("kill -{signal} {}", up.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!((up.child.wait().unwrap().code(), files(&up)), (Some(0), 0));

        let (code, _, error) = up.try_run("tables");
        assert_eq!(code, 1);
        assert!(error.contains("start one with `minicluster up`"), "{error}");
    }
}

#[test]
fn it_says_what_to_try_and_logs_on_request() {
    let scratch = tempfile::tempdir().unwrap();
    let mut up = command(&format!("up {}", Up::FREE_PORTS));
    let mut child =
        up.env("RUST_LOG", "minicluster=info").env("TMPDIR", scratch.path()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let advice: Vec<_> = lines.skip_while(|line| !line.contains("export")).take(6).collect();

    let address = advice[0].split_once('=').unwrap().1;
    let outcomes = advice[1..].iter().map(|line| {
        let arguments = line.trim().strip_prefix(env!("CARGO_BIN_EXE_minicluster")).unwrap();
        minicluster(&format!("{arguments} --connect {address}"))
    });
    let (outcomes, mut log) = (outcomes.collect::<Vec<_>>(), String::new());
    child.kill().unwrap();
    child.stderr.take().unwrap().read_to_string(&mut log).unwrap();
    child.wait().unwrap();

    assert!(outcomes.iter().all(|(code, ..)| *code == 0), "{outcomes:?}");
    assert!(outcomes[3].1.ends_with("\tLondon\n"));
    assert!(log.contains("TabletLoaded"), "{log}");
}

#[test]
fn a_busy_port_and_a_bad_setting_are_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (code, _, error) =
        minicluster(&format!("up --port {}", taken.local_addr().unwrap().port()));
    assert_eq!(code, 1);
    assert!(
        error.contains(&format!("cannot listen on {}", taken.local_addr().unwrap())),
        "{error}"
    );

    for (arguments, cause) in [
        ("up --servers 0", "tablet_servers is 0"),
        ("kill nobody", "like \"tserver-0\""),
        ("put users", "required"),
    ] {
        let (code, _, error) = minicluster(arguments);
        assert!(code == 2 && error.contains(cause), "{arguments}: {code} {error}");
    }
}

/// A cluster without servers is refused, so nothing listens here.
#[test]
fn it_warns_before_it_listens_beyond_loopback() {
    for (address, is_open) in
        [("0.0.0.0", true), ("::", true), ("127.0.0.1", false), ("::1", false)]
    {
        let (code, _, error) = minicluster(&format!("up --servers 0 --bind {address}"));
        assert_eq!((code, error.contains("there is no authentication")), (2, is_open), "{error}");
    }
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let ((_, help, _), (_, script, _)) = (minicluster("--help"), minicluster("completions bash"));
    let groups = help.split("\n\n").skip(2).take_while(|group| !group.starts_with("Options:"));
    let groups: Vec<Vec<_>> = groups
        .map(|group| {
            group.lines().skip(1).filter_map(|line| line.split_whitespace().next()).collect()
        })
        .collect();
    assert_eq!(groups.last().unwrap(), &["completions"], "a command has no group");
    let names = groups.concat();
    assert!(names.len() > 30, "{help}");
    for name in names {
        let (_, help, _) = minicluster(&format!("{name} --help"));
        assert!(
            help.contains(&format!("minicluster {name}")) && help.contains("\nExample"),
            "{help}"
        );
        assert!(script.contains(name), "{name}");
    }
}

#[test]
fn it_ends_with_its_input_only_if_it_is_told_to() {
    let (mut tied, mut free) = (Up::start("--exit-with-stdin"), Up::start(""));
    tied.child.stdin.as_mut().unwrap().write_all(b"this is not the end\n").unwrap();
    tied.run("status");
    drop((free.child.stdin.take(), tied.child.stdin.take()));
    assert_eq!(tied.child.wait().unwrap().code(), Some(0));
    assert_eq!(tied.scratch.path().read_dir().unwrap().count(), 0);
    free.run("status");
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_it_outlasts_a_hangup() {
    let script = format!(
        r#"trap "" HUP; exec 3<&0; "$0" up {} --in-memory --json --exit-with-stdin <&3 & echo $!; wait"#,
        Up::FREE_PORTS
    );
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_minicluster")]);
    let piped = std::process::Stdio::piped;
    let mut child = shell.stdin(piped()).stdout(piped()).spawn().unwrap();
    let printed = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut printed: Vec<_> = printed.take(2).collect();
    printed.sort();
    let status = format!("status --connect {}", lines(&printed[1])[0]["grpc"]);
    let hangup =
        std::process::Command::new("sh").args(["-c", "kill -HUP $0", &printed[0]]).status();
    assert!(hangup.unwrap().success());
    assert_eq!([(); 3].map(|()| minicluster(&status).0), [0; 3]);
    drop(child.stdin.take());
    child.wait().unwrap();
}

#[test]
fn the_next_start_removes_what_a_killed_one_has_left() {
    let mut first = Up::start("");
    let start_and_stop = |beside: &Up| {
        let mut next = command(&format!("up {} --exit-with-stdin --json", Up::FREE_PORTS));
        let mut child = next.env("TMPDIR", beside.scratch.path()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        assert!(child.wait().unwrap().success());
        beside.scratch.path().read_dir().unwrap().count()
    };
    assert_eq!(start_and_stop(&first), 1);
    first.run("create-table t");
    first.child.kill().unwrap();
    first.child.wait().unwrap();
    assert_eq!(start_and_stop(&first), 0);
}

#[test]
fn every_plain_setting_of_the_builder_has_a_flag() {
    let (_, help, _) = minicluster("up --help");
    let source = include_str!("../../src/cluster/builder.rs").split("pub fn ").skip(1);
    let settings: Vec<_> = source.map(|rest| rest.split(['(', '<']).next().unwrap()).collect();
    assert!(settings.len() > 25);
    for setting in settings {
        let flag = match setting {
            // These take code.
            "iterator" | "filesystem" => continue,
            "tablet_servers" => "servers",
            "directory" => "dir",
            same => same,
        };
        let flag = format!("--{}", flag.replace('_', "-"));
        assert!(help.split_whitespace().any(|word| word == flag), "{flag}");
    }
    for (flags, cause) in [
        ("--max-logs 0", "max_logs must be at least 1"),
        ("--timeouts short --rpc-timeout 0", "rpc_timeout is 0ns"),
        ("--leases plain --log-closer acquire", "does not suit the filesystem"),
        ("--znode-parent hbase", "does not start with '/'"),
    ] {
        let (code, _, error) = run(command(&format!("up {} {flags}", Up::FREE_PORTS)), b"");
        assert!(code == 2 && error.contains(cause), "{flags}: {error}");
    }
}

#[test]
fn it_prints_the_advertised_host() {
    let up = Up::start("--advertise localhost --hbase");
    assert!(up.gateway().starts_with("localhost:"));
    assert!(up.run("status").contains("hbase: localhost,"));
}

#[test]
fn a_thrift_port_implies_hbase_and_starts_a_gateway_node() {
    let up = Up::start("--in-memory --thrift-port 0");
    let address = up.addresses["thrift"].as_str().unwrap();
    assert_eq!(up.addresses["znode_parent"], "/hbase");
    TcpStream::connect(address).unwrap();
    up.run("kill thrift-0");
    TcpStream::connect(address).unwrap_err();
    up.run("restart thrift-0");
    TcpStream::connect(address).unwrap();

    let (code, _, error) = minicluster("up --thrift-framed");
    assert!(code == 2 && error.contains("--thrift-port"), "{error}");
}
