//! Traps, the clock, ZooKeeper's faults and the nemesis.

use serde_json::json;

use crate::fixture::{Up, lines};

#[test]
fn a_put_is_held_after_its_sync_and_survives_its_server() {
    let up = Up::start("");
    up.run("create-table users");
    let cursor = lines(&up.run("status --json"))[0]["next_event"].clone();
    let armed = up.run("trap at after-log-sync hold --table users --json");
    assert_eq!(lines(&armed), [json!({"trap": 1})]);
    let mut put = up.command("put users ada info city London").spawn().unwrap();

    let host = up.run("server-for users ada");
    assert_eq!(lines(&up.run("trap wait 1 --json"))[0]["node"], host.trim());
    assert_eq!(
        up.run("trap list"),
        format!("1\tat after-log-sync hold --table users\thits: 1, first {host}")
    );
    up.run(&format!("lose-power {host}"));
    let loaded =
        up.run(&format!("events --from {cursor} --kind TabletLoaded --table users --wait --json"));
    assert_eq!(lines(&loaded)[0]["replayed"], 1);
    assert!(put.wait().unwrap().success());
    assert!(up.run("trap remove 1").ends_with("used up\n"));
    assert_eq!(up.run("trap list"), "");
}

#[test]
fn each_kind_of_trap_is_armed_as_it_was_given() {
    let up = Up::start("");
    let traps = [
        "at before-step:publish-table delay --delay 2s --on manager-0 --skip 2 --times 3",
        "call write lose-reply --on tserver-0 --from client-0 --table !metadata",
        "call zookeeper:multi hold-request --path-prefix /mine --always",
        "disk log stall --on tserver-1 --only append,sync",
        "call get observe --row ada",
    ];
    for (id, trap) in (1..).zip(traps) {
        assert_eq!(up.run(&format!("trap {trap}")), format!("{id}\n"));
    }
    assert_eq!(
        Vec::from_iter(
            lines(&up.run("trap list --json")).iter().map(|it| it["description"].clone())
        ),
        traps
    );
    assert_eq!(up.run("withhold-watch-events sserver-0"), "6\n");

    for (arguments, expected, cause) in [
        ("trap at after-log-snyc hold", 2, "before-log-sync, after-log-sync"),
        ("trap at before-log-close hold --table !metadata", 2, "can never fire"),
        ("trap disk log stall --only flush", 2, "`create`, `append`"),
        ("trap release 9", 1, "the cluster has 1, 2, 3, 4, 5"),
        ("trap wait 1 --timeout 10ms", 1, "timed out after 10ms waiting for trap 1"),
        ("events --new --wait --kind Paused --timeout 10ms", 1, "timed out after 10ms"),
        ("expire-scanners tserver-3", 1, "tserver-0, tserver-1, tserver-2"),
    ] {
        let (code, _, error) = up.try_run(arguments);
        assert!(code == expected && error.contains(cause), "{arguments}: {code} {error}");
    }
}

#[test]
fn the_clock_and_zookeeper_are_stopped_and_status_says_so() {
    let up = Up::start("--seed 1");
    let frozen = lines(&up.run("clock freeze --json"))[0]["now_ms"].as_u64().unwrap();
    let advanced = json!({"now_ms": frozen + 2 * 86_400_000, "is_frozen": true});
    assert_eq!(lines(&up.run("clock advance 2days --json")), [advanced]);
    assert_eq!(up.run("expire-scanners"), "0\n");

    let sessions = up.run("zookeeper sessions");
    let scan_server = sessions.lines().find(|line| line.contains("/sservers/")).unwrap();
    up.run(&format!("zookeeper expire {}", scan_server.split('\t').next().unwrap()));
    up.run("events --kind Stopped --on sserver-0 --wait");
    up.run("zookeeper pause");
    let status = up.run("status");
    assert!(
        status.contains("tables: unknown\nzookeeper: paused\nclock: frozen at 2030-01-03T"),
        "{status}"
    );
    up.run("heal --all");
    assert!(up.run("clock run").ends_with(" running\n"));
}

#[test]
fn a_nemesis_prints_each_fault_and_heals() {
    let up = Up::start("--timeouts short");
    let mut printed = lines(&up.run("nemesis --seed 1 --for 1s --json"));
    assert_eq!(printed.pop(), Some(json!({"ok": true})));
    assert!(!printed.is_empty() && printed.iter().all(|fault| fault["target"].is_string()));
    assert_eq!(printed, lines(&up.run("events --kind FaultInjected --json")));
    let status = lines(&up.run("status --json")).remove(0);
    assert!(status["nodes"].as_array().unwrap().iter().all(|node| node["state"] == "running"));
    assert_eq!(status["links"], json!([]));
}
