//! A cluster on a runtime of its own.

use std::ops::Deref;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

use super::{Builder, MiniCluster};
use crate::error::{Result, error};

/// A [`MiniCluster`] that runs on its own thread, with a real clock. It outlives any test's runtime, so
/// several tests can share it, and a synchronous test can use it through [`block_on`](Self::block_on).
///
/// ```
/// use std::sync::LazyLock;
/// use minicluster::{BackgroundCluster, MiniCluster};
///
/// // A static is never dropped, so it would leave a temporary directory behind.
/// static CLUSTER: LazyLock<BackgroundCluster> =
///     LazyLock::new(|| MiniCluster::builder().in_memory().start_in_background().unwrap());
///
/// let users = CLUSTER.block_on(CLUSTER.client().create_table("users"))?;
/// CLUSTER.block_on(users.put("ada", "info", "city", "London"))?;
/// # Ok::<(), minicluster::Error>(())
/// ```
///
/// A `#[tokio::test]` awaits its methods as usual. It must not pause its clock, since its deadlines would
/// then run ahead of the cluster's.
#[derive(Debug)]
pub struct BackgroundCluster {
    cluster: MiniCluster,
    /// After the cluster, which is dropped first.
    _runtime: RuntimeThread,
}

impl Builder {
    /// Like [`start`](Self::start), on a new thread. It blocks for the few milliseconds that this takes,
    /// and can be called inside or outside a runtime.
    pub fn start_in_background(self) -> Result<BackgroundCluster> {
        let ((report, outcome), (stop, stopped)) = (mpsc::channel(), oneshot::channel::<()>());
        let no_runtime = |error| error!(Unavailable, "cannot start a runtime: {error}");
        let run = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(async {
                _ = report.send(self.start().await);
                _ = stopped.await;
            }),
            Err(error) => _ = report.send(Err(no_runtime(error))),
        };
        let thread =
            thread::Builder::new().name("minicluster".into()).spawn(run).map_err(no_runtime)?;
        let runtime = RuntimeThread(Some((stop, thread)));
        let cluster =
            outcome.recv().map_err(|_| error!(Internal, "the cluster's thread panicked"))??;
        Ok(BackgroundCluster { cluster, _runtime: runtime })
    }
}

impl BackgroundCluster {
    /// Runs `future` to its end on this thread.
    ///
    /// # Panics
    ///
    /// Inside a runtime. Await the future there.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.world().runtime.block_on(future)
    }

    /// Stops the cluster and its thread. Fails if any node has crashed since the start.
    pub fn shutdown(self) -> Result<()> {
        let world = self.world().clone();
        drop(self);
        world.check_crashes()
    }
}

impl Deref for BackgroundCluster {
    type Target = MiniCluster;

    fn deref(&self) -> &MiniCluster {
        &self.cluster
    }
}

/// Ends the thread when it is dropped, and waits for that.
#[derive(Debug)]
struct RuntimeThread(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl Drop for RuntimeThread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            // A program on one of the cluster's own nodes may hold the last handle.
            if thread.thread().id() != thread::current().id() {
                _ = thread.join();
            }
        }
    }
}
