//! Records that a server needs for every call, such as a table's name, kept until ZooKeeper reports a change.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde::de::DeserializeOwned;

use crate::coordination::{ZooKeeper, found};
use crate::error::Result;
use crate::node::Watched;
use crate::schema::record;

pub(super) struct RecordCache {
    zookeeper: ZooKeeper,
    by_path: Arc<Watched<BTreeMap<String, Cached>>>,
}

#[derive(Clone)]
struct Cached {
    record: Arc<dyn Any + Send + Sync>,
    watch: Shared<BoxFuture<'static, ()>>,
}

impl Cached {
    /// It asks the watch itself, because the task that removes outdated records may not have run yet.
    fn is_current(&self) -> bool {
        self.watch.clone().now_or_never().is_none()
    }
}

impl RecordCache {
    pub(super) fn new(zookeeper: ZooKeeper) -> Self {
        Self { zookeeper, by_path: Arc::default() }
    }

    /// The absence of a record is not cached.
    pub(super) async fn get<T>(&self, path: &str) -> Result<Option<Arc<T>>>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        let cached = self.by_path.read(|all| all.get(path).cloned()).filter(Cached::is_current);
        if let Some(record) = cached.and_then(|cached| cached.record.downcast().ok()) {
            return Ok(Some(record));
        }
        let watched = found(self.zookeeper.session().watch_data(path).await)?;
        let Some((data, _, watch)) = watched else { return Ok(None) };
        let record = Arc::<T>::new(record::decode(&data, path)?);
        let watch = tokio::task::unconstrained(watch).map(drop).boxed().shared();
        let (by_path, path) = (self.by_path.clone(), path.to_owned());
        let cached = Cached { record: record.clone(), watch: watch.clone() };
        by_path.quietly(|all| all.insert(path.clone(), cached));
        self.zookeeper
            .node()
            .spawn(watch.map(move |()| _ = by_path.update(|all| all.remove(&path))));
        Ok(Some(record))
    }

    /// Resolves when any record that has been read changes after this call.
    pub(super) fn changed(&self) -> impl Future<Output = ()> {
        self.by_path.changed()
    }
}
