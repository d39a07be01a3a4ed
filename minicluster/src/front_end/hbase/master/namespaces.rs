//! Namespaces. To the cluster they are just part of a table's name; their descriptors are znodes.

use zk_emulator::{CreateMode, Op};

use super::Master;
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::names::{DEFAULT_NAMESPACE, SYSTEM_NAMESPACE};
use crate::front_end::hbase::pb::{self, Procedure};
use crate::front_end::hbase::znodes;
use crate::rpc::Nonce;
use crate::schema::{Alphabet, limits};

fn path(name: &str) -> String {
    format!("{}/{name}", znodes::NAMESPACES)
}

impl Master {
    /// Creates a namespace, or replaces the descriptor of one that `exists`.
    pub(super) async fn set_namespace(
        &self,
        request: pb::NamespaceRequest,
        exists: bool,
    ) -> Answer<Procedure> {
        let pb::NamespaceRequest { namespace, nonce_group, nonce } = request;
        let name = &namespace.name.clone();
        Alphabet::AnyLanguage.check_namespace(name)?;
        limits::check(
            "namespace's descriptor",
            prost::Message::encoded_len(&namespace),
            limits::MAX_DESCRIPTOR_BYTES,
        )?;
        if let Some(quota) =
            namespace.configuration.iter().find(|it| it.key.starts_with(b"hbase.namespace.quota"))
        {
            return Err(Exception::unsupported(format_args!(
                "quotas ({})",
                quota.key.escape_ascii()
            )));
        }
        self.procedure(path(name), Nonce::new(nonce_group, nonce), |_| async {
            let is_found = self.tables.namespaces().await?.contains_key(name);
            let mistake = if exists { Class::NamespaceNotFound } else { Class::NamespaceExists };
            mistake.unless(is_found == exists, name)?;
            self.tables.zookeeper.ensure_path(znodes::NAMESPACES).await?;
            Ok(self.write(&path(name), namespace, CreateMode::Persistent).await?)
        })
        .await
    }

    pub(super) async fn delete_namespace(
        &self,
        request: pb::NamespaceNameRequest,
    ) -> Answer<Procedure> {
        let name = &request.name[..];
        self.procedure(path(name), Nonce::new(request.nonce_group, request.nonce), |_| async {
            let is_reserved = [DEFAULT_NAMESPACE, SYSTEM_NAMESPACE].contains(&name);
            Class::Constraint
                .unless(!is_reserved, format_args!("the namespace {name} is reserved"))?;
            let tables = self.in_namespace(request.clone()).await?.len();
            Class::Constraint.unless(
                tables == 0,
                format_args!("the namespace {name} still has {tables} tables"),
            )?;
            self.tables.zookeeper.fenced(&self.lock, [Op::delete(&path(name), None)]).await?;
            Ok(())
        })
        .await
    }
}
