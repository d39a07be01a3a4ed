//! The four-letter words.

use crate::raw::{self, Raw, word};
use crate::start;

#[test]
fn words_report_the_server_as_it_is() {
    let server = start();
    let address = server.address();
    let (mut zk, session) = Raw::connect(address);
    zk.call(&raw::create("/a", b"", 1));
    zk.call(&raw::get_data("/a", true));

    let client = format!(" /{}[1](queued=0,recved=3,sent=3", zk.0.local_addr().unwrap());
    for (command, expected) in [
        (
            "srvr",
            "Received: 4\nSent: 3\nConnections: 2\nOutstanding: 0\nZxid: 0x2\nMode: standalone\nNode count: 6\n",
        ),
        ("ruok", "imok"),
        ("isro", "rw"),
        ("stat", &format!("{client})\n")),
        ("cons", &format!("{client},sid={:#x},lop=GETD,", session.id)),
        ("mntr", "zk_znode_count\t6\nzk_watch_count\t1\nzk_ephemerals_count\t1\n"),
        ("conf", "minSessionTimeout=4000\nmaxSessionTimeout=40000\n"),
        ("envi", "\nzookeeper.version=3.8."),
        ("wchs", "wchs is not implemented"),
    ] {
        let answer = word(address, command);
        assert!(answer.contains(expected), "{command}: {answer}");
    }
}
