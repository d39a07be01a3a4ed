//! Listing and describing tables.

use super::Master;
use crate::front_end::hbase::catalog::Listed;
use crate::front_end::hbase::exception::Answer;
use crate::front_end::hbase::filter::whole_match;
use crate::front_end::hbase::pb::{self, TableNames, TableRequest, TableSchemas};

pub(super) fn names(tables: Vec<Listed>) -> TableNames {
    TableNames { names: tables.iter().map(Listed::name).collect() }
}

pub(super) fn schemas(tables: Vec<Listed>) -> TableSchemas {
    TableSchemas { schemas: tables.iter().map(Listed::schema).collect() }
}

impl Master {
    pub(super) async fn table_names(&self, request: pb::TableNamesRequest) -> Answer<TableNames> {
        self.matching(request).await.map(names)
    }

    pub(super) async fn table_schemas(
        &self,
        request: pb::TableSchemasRequest,
    ) -> Answer<TableSchemas> {
        let pb::TableSchemasRequest { tables, pattern, includes_system, namespace } = request;
        if tables.is_empty() {
            return self
                .matching(pb::TableNamesRequest { pattern, includes_system, namespace })
                .await
                .map(schemas);
        }
        let mut found = Vec::new();
        for name in &tables {
            found.extend(self.tables.look_for(&name.to_string()).await?);
        }
        Ok(schemas(found))
    }

    async fn matching(&self, request: pb::TableNamesRequest) -> Answer<Vec<Listed>> {
        let pb::TableNamesRequest { pattern, includes_system, namespace } = request;
        let mut tables = self.tables.all().await?;
        let matches = pattern.as_deref().map(whole_match).transpose()?;
        if !namespace.is_empty() {
            self.tables.namespace(&namespace).await?;
        }
        tables.retain(|table| {
            let name = table.name();
            // A table in the default namespace matches with or without that.
            let texts = [name.to_string(), name.with_namespace()];
            (includes_system || !table.is_system())
                && (namespace.is_empty() || name.namespace == namespace)
                && matches.as_ref().is_none_or(|matches| texts.iter().any(|text| matches(text)))
        });
        tables.sort_by_cached_key(|table| table.name().with_namespace());
        Ok(tables)
    }

    pub(super) async fn in_namespace(
        &self,
        request: pb::NamespaceNameRequest,
    ) -> Answer<Vec<Listed>> {
        let namespace = request.name;
        self.matching(pb::TableNamesRequest { pattern: None, includes_system: true, namespace })
            .await
    }

    pub(super) async fn in_state(&self, is_enabled: pb::Flag) -> Answer<Vec<Listed>> {
        let mut tables = self.matching(pb::TableNamesRequest::default()).await?;
        tables.retain(|table| table.is_disabled() != is_enabled.value);
        Ok(tables)
    }

    pub(super) async fn table_state(
        &self,
        request: TableRequest,
    ) -> Answer<pb::TableStateResponse> {
        Ok(pb::TableStateResponse { state: self.tables.find(&request.table).await?.state() })
    }

    /// An alteration is answered only when every region knows of it.
    pub(super) async fn alter_status(&self, request: TableRequest) -> Answer<pb::AlterStatus> {
        let regions = self.tables.regions(&self.tables.find(&request.table).await?).await?;
        Ok(pb::AlterStatus { regions_left: 0, regions: regions.len() as u32 })
    }
}
