//! What the connections to one port share.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;

use super::encode::Password;
use super::peer::Peer;
use super::traffic::Counts;
use crate::{Emulator, SessionId};

pub(super) struct Service {
    pub(super) emulator: Emulator,
    pub(super) address: SocketAddr,
    pub(super) started: i64,
    /// Random, so that a client of an earlier emulator on this port cannot resume a stranger's session.
    secret: u64,
    peers: Mutex<Peers>,
}

#[derive(Default)]
struct Peers {
    open: BTreeMap<SocketAddr, Arc<Peer>>,
    closed: Counts,
}

impl Service {
    pub(super) fn new(emulator: Emulator, address: SocketAddr) -> Self {
        let (started, secret) = (emulator.now(), RandomState::new().hash_one(address));
        Self { emulator, address, started, secret, peers: Mutex::default() }
    }

    pub(super) fn password(&self, session: SessionId) -> Password {
        let input = [self.secret.to_be_bytes(), session.0.to_be_bytes()];
        let hash = sha1_smol::Sha1::from(input.as_flattened()).digest().bytes();
        std::array::from_fn(|index| hash[index])
    }

    pub(super) fn add(&self, address: SocketAddr) -> Arc<Peer> {
        let peer = Arc::new(Peer::new(address, self.emulator.now()));
        self.peers.lock().open.insert(address, peer.clone());
        peer
    }

    pub(super) fn remove(&self, peer: &Peer) {
        let mut peers = self.peers.lock();
        peers.open.remove(&peer.address);
        peers.closed.add(&peer.outbox().traffic.counts);
    }

    /// The open connections, and the counts over all that there have been.
    pub(super) fn traffic(&self) -> (Vec<Arc<Peer>>, Counts) {
        let peers = self.peers.lock();
        let mut total = peers.closed;
        peers.open.values().for_each(|peer| total.add(&peer.outbox().traffic.counts));
        (peers.open.values().cloned().collect(), total)
    }
}
