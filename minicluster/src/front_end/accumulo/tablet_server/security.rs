//! The calls of the service `client` that are about users, their authorizations and their permissions.

use std::sync::Arc;

use bytes::Bytes;

use crate::front_end::accumulo::catalog::permissions::SystemPermission::*;
use crate::front_end::accumulo::catalog::permissions::{
    Action, NamespacePermission, SystemPermission, TablePermission,
};
use crate::front_end::accumulo::catalog::{Catalog, ROOT_USER, User};
use crate::front_end::accumulo::connection::{Reply, Request, reply};
use crate::front_end::accumulo::exception::{Answer, Exception, SecurityCode};
use crate::front_end::thrift_codec::{Set, Struct};
use crate::schema::record::Text;

/// What a call does with a permission.
#[derive(Clone, Copy)]
enum Verb {
    Has,
    Set(bool),
}

struct Security<'a> {
    catalog: &'a Catalog,
    request: Request,
}

pub(super) async fn call(catalog: &Catalog, request: Request) -> Option<Answer<Reply>> {
    let (method, mut call) = (request.method.clone(), Security { catalog, request });
    match &method[..] {
        "authenticate" => reply(call.caller(2).await.map(|_| true)),
        "authenticateUser" => reply(call.authenticate_user().await),
        "listLocalUsers" => reply(call.list_users().await),
        "createLocalUser" => reply(call.create_user().await),
        "dropLocalUser" => reply(call.drop_user().await),
        "changeLocalUserPassword" => reply(call.change_password().await),
        "getUserAuthorizations" => reply(call.authorizations().await),
        "changeAuthorizations" => reply(call.change_authorizations().await),
        "hasSystemPermission" => Some(call.system_permission(Verb::Has).await),
        "grantSystemPermission" => Some(call.system_permission(Verb::Set(true)).await),
        "revokeSystemPermission" => Some(call.system_permission(Verb::Set(false)).await),
        "hasNamespacePermission" => Some(call.namespace_permission(Verb::Has).await),
        "grantNamespacePermission" => Some(call.namespace_permission(Verb::Set(true)).await),
        "revokeNamespacePermission" => Some(call.namespace_permission(Verb::Set(false)).await),
        "hasTablePermission" => Some(call.table_permission(Verb::Has).await),
        "grantTablePermission" => Some(call.table_permission(Verb::Set(true)).await),
        "revokeTablePermission" => Some(call.table_permission(Verb::Set(false)).await),
        _ => None,
    }
}

impl Security<'_> {
    async fn caller(&mut self, credentials: i16) -> Answer<Arc<User>> {
        self.catalog.authenticate(self.request.take(credentials)?).await
    }

    /// The caller, and the name of the user whom the call is about.
    async fn parties(&mut self, credentials: i16, name: i16) -> Answer<(Arc<User>, String)> {
        Ok((self.caller(credentials).await?, self.request.take(name)?))
    }

    fn permission<P>(&mut self, number: i16, from_repr: fn(i8) -> Option<P>) -> Answer<P> {
        let id = self.request.take(number)?;
        from_repr(id).ok_or_else(|| Exception::refused(format_args!("there is no permission {id}")))
    }

    async fn authenticate_user(&mut self) -> Answer<bool> {
        let (caller, other) = (self.caller(2).await?, self.request.take::<Struct>(3)?);
        let is_self = other.clone().take::<String>(1).is_some_and(|name| name == caller.name);
        caller.require(is_self || caller.has_system(System))?;
        match self.catalog.authenticate(other).await {
            Err(Exception::Security { code: SecurityCode::BadCredentials, .. }) => Ok(false),
            user => user.map(|_| true),
        }
    }

    async fn list_users(&mut self) -> Answer<Set<String>> {
        self.caller(3).await?;
        Ok(Set(self.catalog.user_names().await?))
    }

    async fn create_user(&mut self) -> Answer<()> {
        let (caller, name) = self.parties(6, 2).await?;
        caller.require_system(CreateUser)?;
        self.catalog.create_user(&name, &self.request.take::<Bytes>(3)?).await
    }

    async fn drop_user(&mut self) -> Answer<()> {
        let (caller, name) = self.parties(4, 2).await?;
        caller.require(name != ROOT_USER && caller.has_system(DropUser))?;
        self.catalog.drop_user(&name).await
    }

    async fn change_password(&mut self) -> Answer<()> {
        let ((caller, name), password) =
            (self.parties(5, 2).await?, self.request.take::<Bytes>(3)?);
        caller.require(name == caller.name || caller.has_system(AlterUser))?;
        self.catalog.update_user(&name, |user| user.set_password(&password)).await
    }

    async fn authorizations(&mut self) -> Answer<Vec<Bytes>> {
        let (caller, name) = self.parties(4, 2).await?;
        let user = self.catalog.user(&name).await?;
        caller.require(
            name == caller.name || caller.has_system(System) || caller.has_system(AlterUser),
        )?;
        Ok(user.authorizations.iter().map(|label| label.0.clone()).collect())
    }

    async fn change_authorizations(&mut self) -> Answer<()> {
        let ((caller, name), labels) =
            (self.parties(5, 2).await?, self.request.take::<Vec<Bytes>>(3)?);
        caller.require_system(AlterUser)?;
        self.catalog
            .update_user(&name, |user| {
                user.authorizations = labels.iter().cloned().map(Text).collect()
            })
            .await
    }

    /// The user whose permissions `caller` asks about.
    async fn inquire(&self, caller: &User, name: &str) -> Answer<Arc<User>> {
        let manages_users =
            [System, CreateUser, AlterUser, DropUser].into_iter().any(|it| caller.has_system(it));
        caller.require(name == caller.name || manages_users)?;
        self.catalog.user(name).await
    }

    async fn system_permission(&mut self, verb: Verb) -> Answer<Reply> {
        let (caller, name) = self.parties(5, 2).await?;
        let permission = self.permission(3, SystemPermission::from_repr)?;
        let Verb::Set(is_granted) = verb else {
            return Ok(self.inquire(&caller, &name).await?.has_system(permission).into());
        };
        caller.require(caller.has_system(Grant) && (is_granted || name != ROOT_USER))?;
        self.catalog
            .update_user(&name, |user| user.set_system(permission, is_granted))
            .await
            .map(Reply::from)
    }

    async fn namespace_permission(&mut self, verb: Verb) -> Answer<Reply> {
        let instance = self.catalog.instance().await?;
        let namespace = instance.namespace(&self.request.take::<String>(4)?)?;
        let (caller, name) = self.parties(2, 3).await?;
        let permission = self.permission(5, NamespacePermission::from_repr)?;
        let Verb::Set(is_granted) = verb else {
            return Ok(self
                .inquire(&caller, &name)
                .await?
                .has_namespace(namespace, permission)
                .into());
        };
        if !caller.has_namespace(namespace, NamespacePermission::Grant) {
            caller.require_either(
                AlterNamespace,
                namespace,
                NamespacePermission::AlterNamespace,
            )?;
        }
        let change = |user: &mut User| user.set_namespace(namespace, permission, is_granted);
        self.catalog.update_user(&name, change).await.map(Reply::from)
    }

    async fn table_permission(&mut self, verb: Verb) -> Answer<Reply> {
        let table = self.catalog.table_named(&self.request.take::<String>(3)?).await?;
        let (caller, name) = self.parties(6, 2).await?;
        let permission = self.permission(4, TablePermission::from_repr)?;
        let Verb::Set(is_granted) = verb else {
            return Ok(self.inquire(&caller, &name).await?.has_table(&table, permission).into());
        };
        caller.authorize(Action::Grant, &table)?;
        self.catalog
            .update_user(&name, |user| user.set_table(&table, permission, is_granted))
            .await
            .map(Reply::from)
    }
}
