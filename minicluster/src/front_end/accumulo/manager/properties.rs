//! Changing the properties of the system, a namespace or a table.

use super::Manager;
use crate::client::TableOptions;
use crate::error::ErrorKind;
use crate::front_end::accumulo::catalog::permissions::{
    Action, NamespacePermission, SystemPermission,
};
use crate::front_end::accumulo::catalog::{Table, User, Versioned};
use crate::front_end::accumulo::connection::Request;
use crate::front_end::accumulo::exception::{Answer, Exception, TableFault};
use crate::front_end::accumulo::properties::{Level, Properties};
use crate::front_end::thrift_codec::Struct;
use crate::schema::{AccumuloTable, TableSettings, limits};

enum Edit {
    Set(String, String),
    Remove(String),
    /// All of them, provided that they still have this version.
    Replace(i64, Properties),
}

impl Edit {
    /// Reads the arguments from the number `first` on.
    fn parse(request: &mut Request, first: i16, level: Level) -> Answer<Self> {
        if request.method.starts_with("remove") {
            Ok(Self::Remove(request.take(first)?))
        } else if request.method.starts_with("set") {
            let (key, value): (String, String) = (request.take(first)?, request.take(first + 1)?);
            level.check(&key, &value).map(|()| Self::Set(key, value))
        } else {
            let mut versioned: Struct = request.take(first)?;
            let both = versioned.take(1).zip(versioned.take::<Properties>(2));
            let (version, properties) =
                both.ok_or_else(|| Exception::refused("the properties are malformed"))?;
            properties.iter().try_for_each(|(key, value)| level.check(key, value))?;
            Ok(Self::Replace(version, properties))
        }
    }

    fn apply(&self, version: u64, properties: &mut Properties) -> Answer<()> {
        match self {
            Self::Set(key, value) => drop(properties.insert(key.clone(), value.clone())),
            Self::Remove(key) => drop(properties.remove(key)),
            Self::Replace(read, all) if read.cast_unsigned() == version => {
                properties.clone_from(all)
            }
            Self::Replace(..) => return Err(Exception::Modified),
        }
        let size = properties.iter().map(|(key, value)| key.len() + value.len()).sum();
        Ok(limits::check("list of properties", size, limits::MAX_PROPERTY_BYTES)?)
    }

    fn apply_to(&self, Versioned { version, properties }: &mut Versioned) -> Answer<()> {
        self.apply(*version, properties).map(|()| *version += 1)
    }
}

impl Manager {
    pub(super) async fn change_system(&self, user: &User, mut request: Request) -> Answer<()> {
        user.require_system(SystemPermission::System)?;
        let edit = Edit::parse(&mut request, 3, Level::System)?;
        self.catalog.update_instance(|instance| edit.apply_to(&mut instance.system)).await?;
        self.pass_on_split_sizes().await
    }

    pub(super) async fn change_namespace(&self, user: &User, mut request: Request) -> Answer<()> {
        let (name, instance) = (request.take::<String>(3)?, self.catalog.instance().await?);
        let (system, own) = (SystemPermission::AlterNamespace, NamespacePermission::AlterNamespace);
        user.require_either(system, instance.namespace(&name)?, own)?;
        let edit = Edit::parse(&mut request, 4, Level::Namespace)?;
        self.catalog
            .update_instance(|instance| edit.apply_to(&mut instance.namespace_mut(&name)?.own))
            .await?;
        self.pass_on_split_sizes().await
    }

    pub(super) async fn change_table(&self, user: &User, mut request: Request) -> Answer<()> {
        let table = self.catalog.table_named(&request.take::<String>(3)?).await?;
        user.authorize(Action::Alter, &table)?;
        let edit = Edit::parse(&mut request, 4, Level::Table)?;
        self.alter(table, |own| edit.apply(own.version, &mut own.properties)).await
    }

    /// The size at which tablets split is the one property that the cluster itself has to know.
    async fn pass_on_split_sizes(&self) -> Answer<()> {
        let is_outdated = |it: &Table| {
            it.id.user().is_some() && it.settings().split_size != it.configuration().split_size()
        };
        for table in self.catalog.tables().await?.into_iter().filter(is_outdated) {
            match self.alter(table, |_| Ok(())).await {
                Err(Exception::Table { fault: TableFault::NotFound, .. }) => {}
                altered => altered?,
            }
        }
        Ok(())
    }

    /// If another call alters the table first, `change` is called again.
    pub(super) async fn alter(
        &self,
        mut table: Table,
        change: impl Fn(&mut AccumuloTable) -> Answer<()>,
    ) -> Answer<()> {
        loop {
            let (mut own, version) = (table.own().clone(), table.own().version);
            change(&mut own)?;
            let split_size = table.inherited_configuration().with(&own.properties).split_size();
            let accumulo = Some(AccumuloTable { version: version + 1, ..own });
            let settings = TableSettings { split_size, accumulo, ..table.settings().clone() };
            let conflict = match table
                .open(&self.catalog.client)?
                .alter(TableOptions { splits: Vec::new(), settings })
                .await
            {
                Err(error) if error.kind() == ErrorKind::InvalidState => error,
                altered => {
                    return altered.map_err(|error| Exception::from(error).about(&table.name()));
                }
            };
            table = self.catalog.table_with_id(&table.id.to_string()).await?;
            if table.own().version == version {
                return Err(conflict.into());
            }
        }
    }
}
