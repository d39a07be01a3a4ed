//! `minicluster chaos`.

use serde_json::Value;

use crate::fixture::{lines, minicluster};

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
