//! `ClientMetaService`, which tells a client what the [`znodes`] say, so that it needs no ZooKeeper.
//!
//! Every node serves it, with or without its lock. That includes the standby managers, since a client whose
//! master has died asks them for the next one.

use std::sync::Arc;

use super::exception::{Answer, Class};
use super::names::{META, region_info};
use super::pb;
use super::pb::masters::Master;
use super::pb::meta_locations::Location;
use super::wire::Reply;
use super::znodes::{self, Znodes};
use crate::coordination::ZooKeeper;
use crate::schema::Extent;

pub(super) struct Registry {
    pub(super) zookeeper: ZooKeeper,
    pub(super) znodes: Arc<Znodes>,
}

impl Registry {
    /// Returns nothing if the service has no such call. A client takes an empty answer to mean "ask again".
    pub(super) async fn call(&self, method: &str) -> Answer<Option<Reply>> {
        let (catalog, paths) = (self.zookeeper.catalog(), &self.znodes);
        let master = || znodes::read::<pb::MasterZnode>(catalog, &paths.master);
        Ok(Some(match method {
            "GetClusterId" => self.cluster_id().await?.into(),
            "GetActiveMaster" => master().await?.map_or(pb::Empty {}.into(), Reply::from),
            "GetMasters" => {
                let active = master().await?.map(|master| master.server);
                let mut standbys = znodes::ports(catalog, &paths.backup_masters).await?;
                standbys.retain(|_, standby| Some(&*standby) != active.as_ref());
                let active = active.map(|server| Master { server, is_active: true });
                let standbys =
                    standbys.into_values().map(|server| Master { server, is_active: false });
                pb::Masters { masters: active.into_iter().chain(standbys).collect() }.into()
            }
            "GetMetaRegionLocations" => {
                let meta = znodes::read::<pb::MetaZnode>(catalog, &paths.meta).await?;
                let region = region_info(META, &Extent::metadata(), 0);
                // The sequence is the one that a client assumes when it reads the location in ZooKeeper.
                let location =
                    meta.map(|meta| Location { region, server: meta.server, sequence: -1 });
                pb::MetaLocations { locations: Vec::from_iter(location) }.into()
            }
            "GetBootstrapNodes" => {
                let servers = paths.live_servers(catalog).await?.into_values().flatten();
                pb::ServerNames { servers: servers.collect() }.into()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) async fn cluster_id(&self) -> Answer<pb::ClusterId> {
        let id = znodes::read(self.zookeeper.catalog(), &self.znodes.cluster_id).await?;
        id.ok_or_else(|| Class::ServerNotRunningYet.because("the cluster has no id yet"))
    }
}
