//! A cluster's side of its gateway port, and another process's.
//!
//! The remote client is the ordinary one: it finds tablets, caches routes and retries by itself. Only its
//! transport differs. Each call crosses one HTTP/2 connection to the [`gateway`], which stands in for the
//! client on the cluster's network. So whatever a test can do to a client, it can do to a remote one.

mod cluster;
mod control;
mod files;
mod forward;
mod gateway;
mod grpc;
mod uplink;

pub use self::cluster::RemoteCluster;
use crate::node::Node;

/// HTTP/2's default of 64 KiB would stall each batch of a scan.
const WINDOW_BYTES: u32 = 16 << 20;

/// Has hyper's tasks belong to a node.
#[derive(Clone)]
struct OnNode(Node);

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for OnNode {
    fn execute(&self, task: F) {
        self.0.spawn(task);
    }
}
