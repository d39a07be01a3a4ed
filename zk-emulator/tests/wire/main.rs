//! The emulator on a port, as its users meet it.

mod bad_input;
mod command;
mod hooks;
mod operations;
mod raw;
mod words;

use std::time::Duration;

use zk_emulator::{Config, Server};
use zookeeper_client::{Acls, Client, CreateMode, CreateOptions};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// How long a test waits for what must happen.
const PATIENCE: Duration = Duration::from_secs(20);
const PERSISTENT: &CreateOptions<'_> = &CreateMode::Persistent.with_acls(Acls::anyone_all());
const EPHEMERAL: &CreateOptions<'_> = &CreateMode::Ephemeral.with_acls(Acls::anyone_all());

fn start() -> Server {
    Server::start(Config::default(), 0).unwrap()
}

async fn connect(server: &Server) -> Client {
    let connector = Client::connector().with_session_timeout(PATIENCE);
    connector.connect(&server.address().to_string()).await.unwrap()
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it never happened")
}
