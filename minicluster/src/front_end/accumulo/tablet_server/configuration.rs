//! Reading the properties of the system, a namespace or a table. The manager changes them.

use super::TabletServer;
use crate::front_end::accumulo::catalog::permissions::{
    Action, NamespacePermission, SystemPermission,
};
use crate::front_end::accumulo::connection::{Reply, Request};
use crate::front_end::accumulo::exception::Answer;
use crate::front_end::accumulo::properties::{Configuration, Properties};
use crate::front_end::thrift_codec::Struct;

/// What a call returns of one level's properties.
pub(super) enum Part {
    Own,
    Versioned,
    /// With all that the level inherits.
    Merged,
}

impl Part {
    fn of(self, inherited: Configuration<'_>, version: u64, own: &Properties) -> Reply {
        match self {
            Self::Own => own.clone().into(),
            Self::Versioned => {
                Struct::default().with(1, version.cast_signed()).with(2, own.clone()).into()
            }
            Self::Merged => inherited.with(own).merged().into(),
        }
    }
}

impl TabletServer {
    pub(super) async fn system_configuration(&self, mut request: Request) -> Answer<Properties> {
        self.catalog
            .authenticate(request.take(3)?)
            .await?
            .require_system(SystemPermission::System)?;
        let (instance, site) = (self.catalog.instance().await?, self.catalog.site_configuration());
        // `ConfigurationType` in `client.thrift`.
        Ok(match request.take::<i32>(1)? {
            0 => site.with(&instance.system.properties).merged(),
            1 => site.merged(),
            _ => Configuration::default().merged(),
        })
    }

    pub(super) async fn system_properties(
        &self,
        mut request: Request,
        part: Part,
    ) -> Answer<Reply> {
        self.catalog
            .authenticate(request.take(2)?)
            .await?
            .require_system(SystemPermission::System)?;
        let system = &self.catalog.instance().await?.system;
        Ok(part.of(self.catalog.site_configuration(), system.version, &system.properties))
    }

    pub(super) async fn namespace_properties(
        &self,
        mut request: Request,
        part: Part,
    ) -> Answer<Reply> {
        let instance = self.catalog.instance().await?;
        let namespace = instance.namespace(&request.take::<String>(3)?)?;
        let user = self.catalog.authenticate(request.take(2)?).await?;
        user.require_either(
            SystemPermission::System,
            namespace,
            NamespacePermission::AlterNamespace,
        )?;
        let inherited = instance.inherited_by(namespace, &self.catalog.options.properties);
        Ok(part.of(inherited, namespace.own.version, &namespace.own.properties))
    }

    pub(super) async fn table_properties(&self, mut request: Request, part: Part) -> Answer<Reply> {
        let table = self.catalog.table_named(&request.take::<String>(2)?).await?;
        self.catalog
            .authenticate(request.take(3)?)
            .await?
            .authorize(Action::ReadProperties, &table)?;
        Ok(part.of(table.inherited_configuration(), table.own().version, &table.own().properties))
    }
}
