//! Finding `hbase:meta` and the active master, by asking any of the cluster's nodes.
//!
//! A node answers from its own cache, which is stale if the node is cut off. So each question starts with the next
//! node, and no one of them can mislead the client for long.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use prost::Message;
use tokio::time::{Instant, timeout};

use crate::error::{Error, Result, error};
use crate::locator::Region;
use crate::transport::{Address, Method, Reply, Request, Transport};
use crate::wire::pb::{Empty, MasterZnode, MetaLocations, ServerNames};

/// How long a node has to answer before the next one is asked too.
const HEAD_START: Duration = Duration::from_millis(500);

pub(crate) struct Registry {
    /// The nodes that the user has named. They are never forgotten.
    given: Vec<Address>,
    state: Mutex<State>,
}

struct State {
    /// In the order in which the next question goes to them.
    nodes: VecDeque<Address>,
    meta: Option<Arc<Region>>,
    master: Option<Address>,
}

impl Registry {
    pub(crate) fn new(given: Vec<Address>) -> Self {
        let state = State { nodes: given.iter().cloned().collect(), meta: None, master: None };
        Self { given, state: Mutex::new(state) }
    }

    pub(crate) async fn meta(
        &self,
        transport: &Transport,
        deadline: Instant,
    ) -> Result<Arc<Region>> {
        if let Some(known) = self.state.lock().meta.clone() {
            return Ok(known);
        }
        // Any replicas come after the primary.
        let primary = |MetaLocations { locations }| {
            let location = locations.into_iter().next()?;
            Some(Arc::new(Region::new(&location.region, Address::of(&location.server)?)))
        };
        let question = ("GetMetaRegionLocations", "hbase:meta");
        let (node, meta) = self.ask(transport, question, primary, deadline).await?;
        self.state.lock().meta = Some(meta.clone());
        self.learn_nodes(transport, &node, &meta.server, deadline).await;
        Ok(meta)
    }

    pub(crate) async fn master(&self, transport: &Transport, deadline: Instant) -> Result<Address> {
        if let Some(known) = self.state.lock().master.clone() {
            return Ok(known);
        }
        let address = |MasterZnode { server }| Address::of(&server);
        let (node, master) =
            self.ask(transport, ("GetActiveMaster", "the master"), address, deadline).await?;
        self.state.lock().master = Some(master.clone());
        self.learn_nodes(transport, &node, &master, deadline).await;
        Ok(master)
    }

    /// Forgets that `server` has `hbase:meta` or is the master, if a call to it has failed in a way that suggests so.
    pub(crate) fn note_failure(&self, server: &Address, error: &Error) {
        let mut state = self.state.lock();
        state.meta.take_if(|meta| error.is_location_stale() && meta.server == *server);
        state.master.take_if(|master| error.is_location_stale() && master == server);
    }

    /// Returns the first node that knows where `subject` is, with what `read` has found in its answer.
    async fn ask<M: Message + Default, T>(
        &self,
        transport: &Transport,
        (method, subject): (&'static str, &str),
        read: impl Fn(M) -> Option<T>,
        deadline: Instant,
    ) -> Result<(Address, T)> {
        let request = &Request::new(Method::registry(method), &Empty {});
        let (mut nodes, mut asked) = (self.take_turn().into_iter(), FuturesUnordered::new());
        let mut failures = Vec::new();
        loop {
            asked.extend(
                nodes.next().map(|node| async move {
                    (transport.call(&node, request, deadline).await, node)
                }),
            );
            match timeout(HEAD_START, asked.next()).await {
                Ok(Some((Ok(Reply { message, .. }), node))) => match read(message) {
                    Some(answer) => return Ok((node, answer)),
                    None => failures.push(error!(Unavailable, "{node} does not know where it is")),
                },
                Ok(Some((Err(error), _))) => failures.push(error),
                Ok(None) => break,
                Err(_) => {}
            }
        }
        // The question is worth asking again if any one node may answer it later.
        let failure =
            failures.into_iter().max_by_key(Error::is_retryable).expect("a client has a node");
        Err(failure.introduced(format_args!("cannot find {subject}")))
    }

    fn take_turn(&self) -> VecDeque<Address> {
        let nodes = &mut self.state.lock().nodes;
        let turn = nodes.clone();
        nodes.rotate_left(1);
        turn
    }

    /// Asks `node` for other nodes, so that the client outlives those that it was given. It asks whenever meta or
    /// the master has moved, which a change of the cluster's members sooner or later brings about.
    async fn learn_nodes(
        &self,
        transport: &Transport,
        node: &Address,
        found: &Address,
        deadline: Instant,
    ) {
        let deadline = deadline.min(Instant::now() + HEAD_START);
        let [servers, master] = ["GetBootstrapNodes", "GetActiveMaster"]
            .map(|method| Request::new(Method::registry(method), &Empty {}));
        let answers = join(
            transport.call::<ServerNames>(node, &servers, deadline),
            transport.call::<MasterZnode>(node, &master, deadline),
        );
        let (Ok(servers), Ok(master)) = answers.await else { return };
        let learned =
            servers.message.servers.iter().chain([&master.message.server]).filter_map(Address::of);
        let mut current: BTreeSet<_> =
            learned.chain(self.given.iter().chain([node, found]).cloned()).collect();
        let nodes = &mut self.state.lock().nodes;
        nodes.retain(|node| current.remove(node));
        nodes.extend(current);
    }
}
