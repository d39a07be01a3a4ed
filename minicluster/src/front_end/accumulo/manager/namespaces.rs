//! Creating, deleting and renaming namespaces. Each takes effect in one write to the instance's record.
//!
//! The cluster names a table after its namespace, so renaming goes on to rename each table. Until that is done the
//! namespace remembers its former name, and Accumulo's clients see no difference.

use std::sync::Arc;

use super::Manager;
use super::fate::Operation;
use super::tables::{check_word, rename};
use crate::front_end::accumulo::catalog::permissions::{NamespacePermission, SystemPermission};
use crate::front_end::accumulo::catalog::{InstanceRecord, Namespace};
use crate::front_end::accumulo::exception::{Answer, Exception, TableFault};
use crate::node::Retry;

const REMEMBERED_OPERATIONS: usize = 100;

impl Manager {
    pub(super) async fn create_namespace(&self, operation: &Operation) -> Answer<()> {
        let name = operation.text(0)?;
        operation.user.require_system(SystemPermission::CreateNamespace)?;
        let create = |instance: &mut InstanceRecord| {
            check_unused(instance, &name)?;
            instance.last_namespace += 1;
            let (id, name, creator) =
                (instance.last_namespace.to_string(), name.clone(), operation.user.id);
            instance
                .namespaces
                .insert(id.clone(), Namespace { id, name, creator, ..Namespace::default() });
            Ok(())
        };
        self.change_once(operation, create).await
    }

    pub(super) async fn delete_namespace(&self, operation: &Operation) -> Answer<()> {
        let (name, _naming) = (operation.text(0)?, self.naming.write().await);
        let tables = self.catalog.tables().await?;
        let delete = |instance: &mut InstanceRecord| {
            let namespace = user_namespace(instance, &name)?;
            let (system, own) =
                (SystemPermission::DropNamespace, NamespacePermission::DropNamespace);
            operation.user.require_either(system, namespace, own)?;
            let id = namespace.id.clone();
            if tables.iter().any(|table| table.namespace().id == id) {
                return Err(TableFault::Other
                    .because(&name, format_args!("the namespace {name} is not empty")));
            }
            instance.namespaces.remove(&id);
            Ok(())
        };
        self.change_once(operation, delete).await
    }

    pub(super) async fn rename_namespace(&self, operation: &Operation) -> Answer<()> {
        let (old, new, _naming) =
            (operation.text(0)?, operation.text(1)?, self.naming.write().await);
        let tables = self.catalog.tables().await?;
        let rename = |instance: &mut InstanceRecord| {
            let namespace = user_namespace(instance, &old)?;
            let (system, own) =
                (SystemPermission::AlterNamespace, NamespacePermission::AlterNamespace);
            operation.user.require_either(system, namespace, own)?;
            if new != old {
                let mut tables = tables.iter().filter(|table| table.namespace().name == old);
                tables.try_for_each(|table| {
                    check_word(&format!("{new}.{}", table.short_name()), &new)
                })?;
                check_unused(instance, &new)?;
                let namespace = instance.namespace_mut(&old)?;
                namespace.former_names.push(std::mem::replace(&mut namespace.name, new.clone()));
            }
            Ok(())
        };
        self.change_once(operation, rename).await?;
        self.rename_tables().await
    }

    async fn change_once(
        &self,
        operation: &Operation,
        change: impl Fn(&mut InstanceRecord) -> Answer<()>,
    ) -> Answer<()> {
        let once = |instance: &mut InstanceRecord| {
            if !instance.operations.contains(&operation.id) {
                change(instance)?;
                instance.operations.insert(0, operation.id);
                instance.operations.truncate(REMEMBERED_OPERATIONS);
            }
            Ok(())
        };
        self.catalog.update_instance(once).await?;
        Ok(self.publisher.publish_namespaces().await?)
    }

    /// Finishes what an earlier manager has left undone.
    pub(super) async fn resume_renamings(self: Arc<Self>) {
        let instance = Retry::forever(self.catalog.node(), &"read Accumulo's namespaces")
            .run(|_| self.catalog.instance());
        if instance.await.is_ok_and(|it| {
            it.namespaces.values().any(|namespace| !namespace.former_names.is_empty())
        }) {
            let _naming = self.naming.write().await;
            if let Err(exception) = self.rename_tables().await {
                tracing::debug!(?exception, "could not finish renaming a namespace");
            }
        }
    }

    /// Names each table after its namespace. The caller holds `naming`.
    async fn rename_tables(&self) -> Answer<()> {
        for table in
            self.catalog.tables().await?.iter().filter(|table| table.name() != table.stored_name())
        {
            match rename(table, &table.name(), &self.catalog.client).await {
                Err(Exception::Table { fault: TableFault::NotFound, .. }) => {}
                // A table that Accumulo's clients do not see has the name, so the former one has to stay in use.
                Err(Exception::Table { fault: TableFault::Exists, .. }) => return Ok(()),
                renamed => renamed?,
            }
        }
        let forget = |instance: &mut InstanceRecord| {
            instance.namespaces.values_mut().for_each(|namespace| namespace.former_names.clear());
            Ok(())
        };
        self.catalog.update_instance(forget).await
    }
}

fn check_unused(instance: &InstanceRecord, name: &str) -> Answer<()> {
    if instance.namespaces.values().flat_map(Namespace::all_names).any(|used| used == name) {
        return Err(TableFault::NamespaceExists.of(name));
    }
    check_word(name, name)
}

fn user_namespace<'a>(instance: &'a InstanceRecord, name: &str) -> Answer<&'a Namespace> {
    let namespace = Some(instance.namespace(name)?).filter(|namespace| !namespace.is_built_in());
    namespace.ok_or_else(|| {
        TableFault::InvalidName.because(name, "Namespace must not be a reserved one")
    })
}
