//! Runs the command, and a cluster for it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

/// The exit code, the standard output and the standard error.
pub type Ran = (i32, String, String);

/// The command with these arguments, which are split as a shell would.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_minicluster"));
    command.args(shlex::split(arguments).unwrap()).env_remove("RUST_LOG");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn run(mut command: Command, input: &[u8]) -> Ran {
    let mut child = command.spawn().unwrap();
    // It may end without reading it all.
    _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

pub fn minicluster(arguments: &str) -> Ran {
    run(command(arguments), b"")
}

pub fn lines(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `minicluster up` on free ports. Dropping it kills it.
pub struct Up {
    pub child: Child,
    /// The line that it printed when it was ready.
    pub addresses: Value,
    /// Its temporary directory, which a kill would leave behind.
    pub scratch: tempfile::TempDir,
}

impl Up {
    pub const FREE_PORTS: &str = "--port 0 --zk-port 0 --monitor-port 0";

    pub fn start(arguments: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let mut up = command(&format!("up {} --json {arguments}", Self::FREE_PORTS));
        let mut child = up.env("TMPDIR", scratch.path()).stderr(Stdio::inherit()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { child, addresses: serde_json::from_str(&line).expect("it did not start"), scratch }
    }

    pub fn gateway(&self) -> &str {
        self.addresses["grpc"].as_str().unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = command(arguments);
        command.env("MINICLUSTER_ADDR", self.gateway());
        command
    }

    pub fn try_run(&self, arguments: &str) -> Ran {
        run(self.command(arguments), b"")
    }

    /// Runs a command that must succeed, and returns its output.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let (code, out, err) = self.try_run(arguments);
        assert_eq!(code, 0, "{arguments}: {err}");
        out
    }
}

impl Drop for Up {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
