//! What a user may do. The rules are those of Accumulo's `SecurityOperation`.
//!
//! Whoever creates a table or a namespace has every permission for it. That follows from the creator's id in its
//! record, so creating it takes no second write, which a crash could lose.

use serde::{Deserialize, Serialize};
use strum::FromRepr;

use super::{Namespace, ROOT_USER, Table, User};
use crate::front_end::accumulo::exception::{Answer, SecurityCode};
use crate::front_end::accumulo::key::TableId;

#[derive(Clone, Copy, FromRepr)]
#[repr(i8)]
pub(crate) enum SystemPermission {
    Grant,
    CreateTable,
    DropTable,
    AlterTable,
    CreateUser,
    DropUser,
    AlterUser,
    System,
    CreateNamespace,
    DropNamespace,
    AlterNamespace,
    ObtainDelegationToken,
}

#[derive(Clone, Copy, PartialEq, FromRepr)]
#[repr(i8)]
pub(crate) enum TablePermission {
    Read = 2,
    Write,
    BulkImport,
    AlterTable,
    Grant,
    DropTable,
    GetSummaries,
}

#[derive(Clone, Copy, PartialEq, FromRepr)]
#[repr(i8)]
pub(crate) enum NamespacePermission {
    Read,
    Write,
    AlterNamespace,
    Grant,
    AlterTable,
    CreateTable,
    DropTable,
    BulkImport,
    DropNamespace,
}

/// A bit for each permission of one kind, by its number.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Permissions(u16);

impl Permissions {
    const ALL: Self = Self(u16::MAX);

    fn has(self, number: i8) -> bool {
        self.0 & 1 << number != 0
    }

    fn with(self, number: i8, is_granted: bool) -> Self {
        Self(self.0 & !(1 << number) | u16::from(is_granted) << number)
    }
}

/// Something that is done to a table.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    Scan,
    Write,
    /// Renaming it, or changing its properties.
    Alter,
    /// Splitting or merging its tablets, or taking it online or offline.
    Reshape,
    DeleteRows,
    Flush,
    Compact,
    BulkImport,
    Delete,
    /// Granting or revoking a permission for it.
    Grant,
    ReadProperties,
}

impl User {
    pub(crate) fn has_system(&self, permission: SystemPermission) -> bool {
        self.name == ROOT_USER || self.system.has(permission as i8)
    }

    pub(crate) fn has_table(&self, table: &Table, permission: TablePermission) -> bool {
        let is_for_everyone = table.id.user().is_none() && permission == TablePermission::Read;
        is_for_everyone || self.for_table(table).has(permission as i8)
    }

    pub(crate) fn has_namespace(
        &self,
        namespace: &Namespace,
        permission: NamespacePermission,
    ) -> bool {
        let is_for_everyone =
            namespace.id == Namespace::SYSTEM_ID && permission == NamespacePermission::Read;
        is_for_everyone || self.for_namespace(namespace).has(permission as i8)
    }

    pub(crate) fn set_system(&mut self, permission: SystemPermission, is_granted: bool) {
        self.system = self.system.with(permission as i8, is_granted);
    }

    pub(crate) fn set_table(
        &mut self,
        table: &Table,
        permission: TablePermission,
        is_granted: bool,
    ) {
        self.tables
            .insert(table.id.to_string(), self.for_table(table).with(permission as i8, is_granted));
    }

    pub(crate) fn set_namespace(
        &mut self,
        namespace: &Namespace,
        permission: NamespacePermission,
        is_granted: bool,
    ) {
        let permissions = self.for_namespace(namespace).with(permission as i8, is_granted);
        self.namespaces.insert(namespace.id.clone(), permissions);
    }

    fn for_table(&self, table: &Table) -> Permissions {
        let may_alter =
            self.name == ROOT_USER && matches!(table.id, TableId::Root | TableId::Metadata);
        match self.tables.get(&table.id.to_string()) {
            Some(permissions) => *permissions,
            None if table.own().creator == self.id => Permissions::ALL,
            None => Permissions::default().with(TablePermission::AlterTable as i8, may_alter),
        }
    }

    fn for_namespace(&self, namespace: &Namespace) -> Permissions {
        let may_alter = self.name == ROOT_USER && namespace.id == Namespace::SYSTEM_ID;
        match self.namespaces.get(&namespace.id) {
            Some(permissions) => *permissions,
            None if namespace.creator == self.id => Permissions::ALL,
            None => Permissions::default().with(NamespacePermission::AlterTable as i8, may_alter),
        }
    }

    /// Fails unless the caller has found the user to be `allowed`.
    pub(crate) fn require(&self, is_allowed: bool) -> Answer<()> {
        is_allowed.then_some(()).ok_or_else(|| SecurityCode::PermissionDenied.of(&self.name))
    }

    pub(crate) fn require_system(&self, permission: SystemPermission) -> Answer<()> {
        self.require(self.has_system(permission))
    }

    /// Requires a permission for the whole system, or its counterpart for one namespace.
    pub(crate) fn require_either(
        &self,
        system: SystemPermission,
        namespace: &Namespace,
        counterpart: NamespacePermission,
    ) -> Answer<()> {
        self.require(self.has_system(system) || self.has_namespace(namespace, counterpart))
    }

    pub(crate) fn authorize(&self, action: Action, table: &Table) -> Answer<()> {
        use {NamespacePermission as N, SystemPermission as S, TablePermission as T};
        let has = |own, inherited| {
            self.has_table(table, own) || self.has_namespace(table.namespace(), inherited)
        };
        let (may_write, may_alter) =
            (|| has(T::Write, N::Write), || has(T::AlterTable, N::AlterTable));
        self.require(match action {
            Action::Scan => has(T::Read, N::Read),
            Action::Write => may_write(),
            Action::Alter => may_alter() || self.has_system(S::AlterTable),
            Action::Reshape => {
                may_alter() || self.has_system(S::AlterTable) || self.has_system(S::System)
            }
            Action::DeleteRows => may_write() || self.has_system(S::System),
            Action::Flush => may_write() || may_alter(),
            Action::Compact => may_write() || may_alter() || self.has_system(S::AlterTable),
            Action::BulkImport => has(T::BulkImport, N::BulkImport),
            Action::Delete => has(T::DropTable, N::DropTable) || self.has_system(S::DropTable),
            Action::Grant => {
                has(T::Grant, N::Grant)
                    || self.has_system(S::AlterTable)
                    || self.has_namespace(table.namespace(), N::AlterTable)
            }
            Action::ReadProperties => {
                self.has_table(table, T::AlterTable) || self.has_system(S::System)
            }
        })
    }
}
