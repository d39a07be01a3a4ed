//! What a client can ask a tablet server about the state of things.

use std::collections::{BTreeMap, BTreeSet};

use super::TabletServer;
use crate::front_end::accumulo::catalog::permissions::{Action, SystemPermission};
use crate::front_end::accumulo::connection::Request;
use crate::front_end::accumulo::exception::Answer;
use crate::front_end::accumulo::reading::is_native;
use crate::front_end::thrift_codec::{Set, Struct};

const ITERATOR_INTERFACE: &str = "org.apache.accumulo.core.iterators.SortedKeyValueIterator";

impl TabletServer {
    /// A `TabletServerStatus`, without its statistics. Clients ask for it to see whether a server answers.
    pub(super) fn status(&self) -> Struct {
        let now = self.catalog.node().world().clock.millis();
        Struct::default().with(2, now.cast_signed()).with(3, self.address.clone())
    }

    pub(super) async fn active_compactions(&self, mut request: Request) -> Answer<Vec<Struct>> {
        self.catalog
            .authenticate(request.take(1)?)
            .await?
            .require_system(SystemPermission::System)?;
        Ok(self.rewrites.list())
    }

    /// Returns a `TDiskUsage` for each set of tables that share some files, and one for those that have none.
    pub(super) async fn disk_usage(&self, mut request: Request) -> Answer<Vec<Struct>> {
        let (user, Set::<String>(names)) =
            (self.catalog.authenticate(request.take(1)?).await?, request.take(2)?);
        let (mut files, mut empty) =
            (BTreeMap::<String, (u64, BTreeSet<String>)>::new(), BTreeSet::new());
        for name in names {
            let table = self.catalog.table_named(&name).await?;
            user.authorize(Action::Scan, &table)?;
            let tablets = match table.open(&self.catalog.client) {
                Ok(table) => table.tablet_rows().await?,
                Err(_) => Vec::new(),
            };
            empty.insert(name.clone());
            for file in tablets.into_iter().flat_map(|tablet| tablet.files) {
                files
                    .entry(file.path)
                    .or_insert((file.size, BTreeSet::new()))
                    .1
                    .insert(name.clone());
                empty.remove(&name);
            }
        }
        let mut usage = BTreeMap::from_iter((!empty.is_empty()).then_some((empty, 0)));
        files
            .into_values()
            .for_each(|(size, tables)| *usage.entry(tables).or_default() += size.cast_signed());
        let describe = |(tables, bytes)| {
            Struct::default().with(1, Vec::<String>::from_iter(tables)).with(2, bytes)
        };
        Ok(usage.into_iter().map(describe).collect())
    }

    /// A table's class loader context plays no part, since a host has one class path.
    pub(super) async fn check_class(&self, mut request: Request) -> Answer<bool> {
        let [credentials, class, interface] = match &request.method[..] {
            "checkClass" => [4, 2, 3],
            "checkTableClass" => [5, 3, 4],
            _ => [2, 4, 5],
        };
        self.catalog.authenticate(request.take(credentials)?).await?;
        match &request.method[..] {
            "checkTableClass" => drop(self.catalog.table_named(&request.take::<String>(2)?).await?),
            "checkNamespaceClass" => {
                _ = self.catalog.instance().await?.namespace(&request.take::<String>(3)?)?
            }
            _ => {}
        }
        let (class, interface): (String, String) = (request.take(class)?, request.take(interface)?);
        if is_native(&class) && interface == ITERATOR_INTERFACE {
            return Ok(true);
        }
        // A client asks whenever it attaches an iterator, and that needs no host yet.
        if self.hosts.require(&class).is_err() {
            return Ok(false);
        }
        Ok(self
            .hosts
            .job(&class, None, &self.catalog)
            .await?
            .check_class(&class, &interface)
            .await?)
    }
}
