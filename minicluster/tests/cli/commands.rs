//! The commands that act on a running cluster.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::fixture::{Up, lines};

fn column(json: &str, field: &str) -> Vec<Value> {
    lines(json).iter().map(|line| line[field].clone()).collect()
}

#[test]
fn cells_are_written_read_and_deleted() {
    let up = Up::start("");
    up.run("create-table users --splits b,g --versions 2");
    up.run("put users ada info city London --timestamp 1");
    up.run("put users ada info city Paris --timestamp 2");
    up.run("put users ada pay salary -100 --visibility 'hr&eu' --timestamp 3");
    up.run("put users grace info city 'New York'");

    assert_eq!(up.run("get users ada info city"), "Paris\n");
    assert_eq!(
        up.run("get users ada --versions 2"),
        "ada\tinfo:city\t2\tParis\nada\tinfo:city\t1\tLondon\n"
    );
    assert_eq!(
        up.run("scan users --family pay --auth hr --auth eu"),
        "ada\tpay:salary [hr&eu]\t3\t-100\n"
    );
    assert_eq!(column(&up.run("scan users --json --reverse"), "value"), ["New York", "Paris"]);
    assert_eq!(column(&up.run("--json scan users --start b --level verified"), "row"), ["grace"]);
    assert_eq!(column(&up.run("scan users --json --limit 1"), "row"), ["ada"]);

    up.run("delete users ada pay salary --visibility 'hr&eu'");
    up.run("delete users ada info");
    up.run("delete users grace");
    assert_eq!(up.run("scan users --auth hr --auth eu"), "");
    assert_eq!(up.try_run("get users ada"), (0, String::new(), "no cells\n".into()));
    assert_eq!(
        up.try_run("get nope ada"),
        (1, String::new(), "error: there is no table nope\n".into())
    );
}

#[test]
fn any_bytes_go_in_and_no_control_code_comes_out() {
    let up = Up::start("");
    up.run("create-table t");
    let value = r"\x1b[2J\x0a\\é\xc2\x9b\xe2\x80\xae";
    up.run(&format!(r"put t '\xff' 'C:\\' q '{value}' --escapes --timestamp 1"));
    up.run(r"put t 'C:\x' f q v --timestamp 1");

    assert_eq!(up.run("scan t"), format!("C:\\\\x\tf:q\t1\tv\n\\xff\tC:\\\\:q\t1\t{value}\n"));
    let printed = up.run(r"get t '\xff' --escapes --json");
    assert!(printed.trim_end().chars().all(|c| c.is_ascii_graphic() || c == 'é'), "{printed}");
    let cell = &lines(&printed)[0];
    assert_eq!(
        (&cell["row"], &cell["value"]),
        (&json!({ "base64": "/w==" }), &json!("\x1b[2J\n\\é\u{9b}\u{202e}"))
    );

    let (code, _, error) = up.try_run("get t '\x1b\\q' --escapes");
    assert_eq!((code, error.contains('\x1b')), (2, false), "{error}");
}

#[test]
fn tables_are_reshaped() {
    let up = Up::start("");
    up.run("create-table users");
    up.run("put users ada info city London");
    up.run("split users g p");
    up.run("merge users --start h");
    up.run("move users ada tserver-2");
    up.run("flush users");
    up.run("compact users");
    let tablets = lines(&up.run("tablets users --json"));
    assert_eq!(
        (&tablets[0]["end"], &tablets[0]["server"], tablets.len()),
        (&json!("g"), &json!("tserver-2"), 2)
    );
    assert_eq!(tablets[0]["files"].as_array().unwrap().len(), 1);
    assert!(up.run("scan '!metadata'").contains("tablet:state"));

    up.run("balance");
    up.run("rename-table users people");
    up.run("disable people");
    assert!(up.run("status").contains("tables: people (disabled)\n"));
    up.run("enable people");
    assert_eq!(up.run("tables"), "people\n");
    up.run("delete-table people");
    assert_eq!(up.run("tables --json"), "");
}

#[test]
fn faults_show_in_the_status_and_lose_nothing() {
    let up = Up::start("");
    up.run("create-table users --splits g,p");
    up.run("put users ada info city London");
    assert_eq!(up.run("add-server"), "tserver-3\n");
    assert_eq!(up.run("add-server --scan --json"), "{\"node\":\"sserver-1\"}\n");
    assert_eq!(up.run("add-manager"), "manager-2\n");
    for command in [
        "stop-server tserver-3",
        "kill manager-0",
        "suppress-halt tserver-0",
        "expire tserver-0",
        "zombie sserver-0",
        "delete-lock tserver-1",
        "pause sserver-1",
        "partition manager-2 sserver-1 --one-way",
        "settle",
    ] {
        up.run(command);
    }
    let status = up.run("status");
    for line in [
        "manager-0   dead     it was killed",
        "manager-1   running  active",
        "manager-2   running  standby",
        "tserver-0   zombie   serves",
        "tserver-1   dead     it has halted",
        "tserver-3   dead     it has exited",
        "sserver-0   zombie",
        "sserver-1   paused",
        "link: from manager-2 to sserver-1 is cut",
    ] {
        assert!(status.contains(line), "{line} is not in\n{status}");
    }
    assert_eq!(up.run("get users ada info city"), "London\n");
    assert_eq!(up.try_run("resume tserver-1").0, 1);

    for command in
        ["heal", "resume sserver-1", "allow-halt tserver-0", "restart tserver-1", "heal --all"]
    {
        up.run(command);
    }
    let status = &lines(&up.run("status --json"))[0];
    assert!(status["nodes"].as_array().unwrap().iter().all(|node| node["state"] == "running"));
    assert_eq!(status["links"], json!([]));
}

#[test]
fn events_are_followed_until_the_pipe_closes() {
    let up = Up::start("");
    assert!(up.run("events").contains("manager-0  LockAcquired"));
    let mut follower = up.command("events --follow --json").spawn().unwrap();
    let mut events = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    events.next();
    up.run("pause sserver-0");
    assert_eq!(
        lines(&events.find(|line| line.contains("Paused")).unwrap())[0]["node"],
        "sserver-0"
    );

    drop(events);
    // A process that another test is starting may hold the pipe open for a moment.
    while follower.try_wait().unwrap().is_none() {
        up.run("restart sserver-0");
    }
    let ended = follower.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_snapshot_is_taken_cloned_restored_and_deleted() {
    let up = Up::start("");
    up.run("create-table users");
    up.run("put users ada info city London");
    up.run("snapshot create users seeded");
    up.run("put users ada info city Paris");
    up.run("snapshot clone seeded copy");
    assert_eq!(up.run("get copy ada info city"), "London\n");
    up.run("snapshot restore seeded");
    assert_eq!(up.run("get users ada info city"), "London\n");

    assert!(up.run("snapshot list").starts_with("seeded\tusers\t20"));
    assert_eq!(column(&up.run("snapshot list --json"), "table"), ["users"]);
    up.run("snapshot delete seeded");
    assert_eq!(
        up.try_run("snapshot restore seeded"),
        (1, String::new(), "error: there is no snapshot seeded\n".into())
    );
}
