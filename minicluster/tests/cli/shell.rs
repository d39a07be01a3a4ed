//! `minicluster shell`, from a script.

use crate::fixture::{Up, run};

#[test]
fn a_script_takes_quotes_comments_and_options() {
    let up = Up::start("");
    let script = "\u{feff}# As a Windows editor saves it.\r
create-table users\r
move users ada tserver-2\r
put users ada info city 'New York'\r
\r
zombie tserver-2  # it goes on serving\r
settle\r
get users ada info city --json\r
exit\r
never reached";
    let (code, out, error) = run(up.command("shell"), script.as_bytes());
    assert_eq!((code, &*error), (0, ""));
    assert!(out.starts_with(&"ok\n".repeat(5)) && out.contains(r#""value":"New York""#), "{out}");
}

#[test]
fn a_script_stops_at_the_line_that_fails() {
    let up = Up::start("");
    for (script, code, cause) in [
        (&b"tables\nscan nope\ncreate-table late"[..], 1, "error: line 2: there is no table nope"),
        (b"put 'open", 2, "error: line 1: a quote"),
        (b"help scan\n\nscna t", 2, "error: line 3: unrecognized subcommand 'scna'"),
        (b"scan \xff", 2, "error: line 1: it is not UTF-8"),
    ] {
        let (actual, _, error) = run(up.command("shell"), script);
        assert!(actual == code && error.starts_with(cause), "{actual} {error}");
    }
    assert_eq!(up.run("tables"), "");
}
