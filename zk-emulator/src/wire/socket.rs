//! Moves bytes between a socket and its [`Conversation`].
//!
//! Memory is bounded in both directions. Input is read only when every whole frame has been handled, and
//! frames are handled only while little is unsent.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout};

use super::conversation::{Conversation, Times};
use crate::Route;

/// How long a connection may go without a session, as in ZooKeeper.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a closing connection gets to take its last bytes.
const LINGER: Duration = Duration::from_secs(2);
const READ_BYTES: usize = 32 << 10;

pub(super) async fn serve(
    mut stream: TcpStream,
    mut conversation: Conversation,
    route: Arc<dyn Route>,
) {
    let mut sending = Bytes::new();
    let outcome = tokio::select! {
        biased;
        () = route.cut() => return,
        outcome = converse(&mut stream, &mut conversation, &mut sending, &*route) => outcome,
    };
    conversation.leave();
    let last = std::mem::take(&mut conversation.peer.outbox().unsent);
    drop(conversation);
    if outcome.is_ok() {
        _ = timeout(LINGER, say_goodbye(&mut stream, sending.chain(&last[..]))).await;
    }
}

/// Returns when either side has closed, with what is left of a write in `sending`.
async fn converse(
    stream: &mut TcpStream,
    conversation: &mut Conversation,
    sending: &mut Bytes,
    route: &dyn Route,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (emulator, peer) = (conversation.service.emulator.clone(), conversation.peer.clone());
    let (reader, mut writer) = stream.split();
    let (mut input, mut arrived) = (BytesMut::new(), 0);
    let handshake_deadline = Instant::now() + HANDSHAKE_TIMEOUT;
    // Whether `input` is known to hold no whole frame.
    let mut is_starved = true;
    loop {
        let was_idle = sending.is_empty();
        let has_room = {
            let mut outbox = peer.outbox();
            if outbox.is_closing {
                return Ok(());
            }
            if was_idle {
                *sending = std::mem::take(&mut outbox.unsent).into();
            }
            outbox.has_room()
        };
        if was_idle && !sending.is_empty() {
            route.outbound().await;
        }
        if is_starved {
            input.reserve(READ_BYTES);
        }
        let is_greeted = conversation.session.is_some();
        let advance = emulator.when_unpaused(|state, now| {
            conversation.advance(state, &mut input, Times { arrived, now })
        });
        let wants_input = tokio::select! {
            biased;
            written = writer.write_buf(sending), if !sending.is_empty() => written.map(|_| false)?,
            () = peer.changed.notified() => false,
            advanced = advance, if has_room && !is_starved => {
                let Some(needs_input) = advanced else { return Ok(()) };
                is_starved = needs_input;
                if !is_starved {
                    tokio::task::yield_now().await;
                }
                false
            }
            ready = reader.readable(), if is_starved => ready.map(|()| true)?,
            () = sleep_until(handshake_deadline), if is_starved && !is_greeted => return Ok(()),
        };
        if wants_input {
            match reader.try_read_buf(&mut input) {
                Ok(0) => return Ok(()),
                Ok(_) => {
                    route.inbound().await;
                    (is_starved, arrived) = (false, emulator.now());
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
            tokio::task::coop::consume_budget().await;
        }
    }
}

/// Closing a socket that has unread input resets it, which can cost the client our last reply. So this
/// reads on until the client has closed too.
async fn say_goodbye(stream: &mut TcpStream, mut last: impl Buf) -> io::Result<()> {
    stream.write_all_buf(&mut last).await?;
    stream.shutdown().await?;
    while stream.read(&mut [0; 1024]).await? > 0 {}
    Ok(())
}

#[cfg(test)]
mod tests {
    use tokio::task::JoinSet;

    use super::*;
    use crate::link::Direct;
    use crate::wire::jute::Writer;
    use crate::wire::service::Service;
    use crate::wire::{opcode, port};
    use crate::{Config, Emulator};

    #[tokio::test]
    async fn busy_connections_take_turns() -> io::Result<()> {
        let mut requests = Vec::new();
        Writer::frame(&mut requests, |hello| _ = hello.int(0).long(0).int(0).long(0).buffer(None));
        for xid in 0..500 {
            Writer::frame(&mut requests, |create| {
                let ephemeral_sequential = 3;
                create.int(xid).int(opcode::CREATE).string("/").buffer(None);
                create.int(1).int(31).string("world").string("anyone").int(ephemeral_sequential);
            });
        }
        let listener = port::listen(([127, 0, 0, 1], 0).into())?;
        let emulator = Emulator::start(Config::default());
        let service = Arc::new(Service::new(emulator.clone(), listener.local_addr()?));
        let (mut clients, mut connections) = (Vec::new(), Vec::new());
        for _ in 0..2 {
            let mut client = TcpStream::connect(service.address).await?;
            client.write_all(&requests).await?;
            client.shutdown().await?;
            clients.push(client);
            let (stream, address) = listener.accept().await?;
            stream.readable().await?;
            let conversation = Conversation::new(service.clone(), address);
            connections.push(serve(stream, conversation, Arc::new(Direct)));
        }
        JoinSet::from_iter(connections).join_all().await;

        let mut owners: Vec<_> =
            emulator.dump().iter().filter_map(|node| node.stat.ephemeral_owner).collect();
        assert_eq!(owners.len(), 1000);
        owners.dedup();
        assert!(owners.len() > 2, "one connection waited for all of the other's requests");
        Ok(())
    }
}
