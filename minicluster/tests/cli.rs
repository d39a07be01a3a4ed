//! The `minicluster` command, as a process.

use std::process::Command;

use serde_json::Value;

/// Returns the exit code, the standard output and the standard error.
fn minicluster(arguments: &str) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_minicluster"))
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

fn lines(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn one_seed_gives_one_digest_in_any_process() {
    let (code, both, _) = minicluster("chaos --seed 1 --runs 2 --json");
    let (both, second) = (lines(&both), lines(&minicluster("chaos --seed 2 --json").1));
    assert_eq!(
        (code, &both[0]["seed"], &both[0]["violations"]),
        (0, &1.into(), &Value::Array(vec![]))
    );
    assert_eq!(both[1], second[0]);
    assert_ne!(both[0]["digest"], both[1]["digest"]);
}

#[test]
fn usage_errors_exit_with_2_and_name_the_cause() {
    let cases = [
        ("chaos", "--seed"),
        ("chaos --seed 1 --runs 0", "--runs"),
        ("chaos --seed 1 --fs nfs", "hdfs, blob, plain"),
        ("chaos --seed 1 --fs blob", "RecoverLease does not suit the filesystem"),
        ("chaos --seed 18446744073709551615 --runs 2", "64 bits"),
    ];
    for (arguments, words) in cases {
        let (code, out, err) = minicluster(arguments);
        assert!(code == 2 && out.is_empty() && err.contains(words), "{arguments}: {code} {err}");
    }
}
