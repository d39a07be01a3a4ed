//! Tables, their families and their regions.

use std::str::FromStr;

use bytes::Bytes;
use minicluster_hbase_client::wire::names::is_legal_family;
use minicluster_hbase_client::{ErrorKind, FamilyDescriptor, RegionLocation, TableDescriptor};

use super::arguments::{Arguments, Column};
use super::exception::{Answer, Exception};
use super::reads::sorted_as_in_java;
use super::service::Gateway;
use crate::front_end::hbase::{BLOOM_FILTERS, COMPRESSIONS};
use crate::front_end::thrift_codec::{Map, Struct};

/// The time to live of cells that never expire, in seconds.
const FOREVER: i32 = i32::MAX;

impl Gateway {
    pub(super) async fn table_names(&self) -> Answer<Vec<String>> {
        Ok(self.client.admin().list_tables().await?)
    }

    pub(super) async fn table_states(&self) -> Answer<Map<String, bool>> {
        let mut states = Vec::new();
        for name in self.table_names().await? {
            let is_enabled = self.client.admin().is_table_enabled(&name).await?;
            states.push((name, is_enabled));
        }
        Ok(Map(states))
    }

    pub(super) async fn is_table_enabled(&self, mut args: Arguments) -> Answer<bool> {
        Ok(self.client.admin().is_table_enabled(&args.table_name()?).await?)
    }

    pub(super) async fn enable_table(&self, mut args: Arguments) -> Answer<()> {
        Ok(self.client.admin().enable_table(&args.table_name()?).await?)
    }

    pub(super) async fn disable_table(&self, mut args: Arguments) -> Answer<()> {
        Ok(self.client.admin().disable_table(&args.table_name()?).await?)
    }

    pub(super) async fn create_table(&self, mut args: Arguments) -> Answer<()> {
        let mut table = TableDescriptor::new(args.table_name()?);
        if self.has_table(&table.name).await? {
            return Err(Exception::AlreadyExists);
        }
        for fields in args.structs("the list of families")? {
            let family = read_family(fields).map_err(Exception::caught)?;
            if table.families.iter().any(|other| other.name == family.name) {
                let name = family.name.escape_ascii();
                return Err(
                    Exception::invalid(format_args!("the family '{name}' is repeated")).caught()
                );
            }
            table.families.push(family);
        }
        Ok(self.client.admin().create_table(&table).await?)
    }

    pub(super) async fn delete_table(&self, mut args: Arguments) -> Answer<()> {
        let name = args.table_name()?;
        if !self.has_table(&name).await? {
            return Err(Exception::io("table does not exist"));
        }
        Ok(self.client.admin().delete_table(&name).await?)
    }

    async fn has_table(&self, name: &str) -> Answer<bool> {
        Ok(if_table_exists(self.client.admin().describe_table(name).await)?.is_some())
    }

    pub(super) async fn families(&self, mut args: Arguments) -> Answer<Map<Bytes, Struct>> {
        let table = self.client.admin().describe_table(&args.table_name()?).await?;
        Ok(sorted_as_in_java(table.families.iter().map(describe_family)))
    }

    /// A table that does not exist has none.
    pub(super) async fn regions(&self, mut args: Arguments) -> Answer<Vec<Struct>> {
        let regions = if_table_exists(self.client.admin().regions(&args.table_name()?).await)?;
        Ok(regions.into_iter().flatten().map(describe_region).collect())
    }

    /// Takes the name of a table, or the full or the encoded name of a region.
    pub(super) async fn compact(&self, mut args: Arguments) -> Answer<()> {
        let (admin, name) = (self.client.admin(), args.required::<Bytes>("the name")?);
        let regions = match admin.regions(&String::from_utf8_lossy(&name)).await {
            Err(error) if !error.is_retryable() => {
                vec![self.find_region(&name).await?.ok_or(error)?]
            }
            regions => regions?,
        };
        for region in regions {
            match admin.compact(&region).await {
                // A region that is closed or on the move is passed over.
                Err(error) if error.is_retryable() => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }

    async fn find_region(&self, name: &[u8]) -> Answer<Option<RegionLocation>> {
        let is_named = |region: &RegionLocation| {
            region.name == name || region.name.rsplit(|byte| *byte == b'.').nth(1) == Some(name)
        };
        for table in self.table_names().await? {
            let regions = if_table_exists(self.client.admin().regions(&table).await)?;
            if let Some(region) = regions.into_iter().flatten().find(is_named) {
                return Ok(Some(region));
            }
        }
        Ok(None)
    }
}

fn if_table_exists<T>(result: minicluster_hbase_client::Result<T>) -> Answer<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::TableNotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}

/// Takes a `ColumnDescriptor`. Its defaults are the service's, which are not HBase's.
fn read_family(mut fields: Arguments) -> Answer<FamilyDescriptor> {
    let (name, versions) =
        (Column::parse(fields.or_default()).family, fields.optional().unwrap_or(3));
    let compression = fields.optional().map_or("NONE".into(), |name: String| name.to_uppercase());
    let (is_in_memory, bloom_filter): (bool, _) =
        (fields.or_default(), fields.optional().unwrap_or(String::from("NONE")));
    // These are the size of a Bloom filter and its number of hashes, which HBase ignores.
    fields.skip(2);
    let (has_block_cache, ttl): (bool, i32) = (fields.or_default(), fields.or_default());

    let rules = [
        (is_legal_family(&name), "its name is not allowed".into()),
        (versions > 0_i32, "it needs at least one version".into()),
        (
            COMPRESSIONS.contains(&&*compression),
            format!("its compression is none of {COMPRESSIONS:?}"),
        ),
        (
            BLOOM_FILTERS.contains(&&*bloom_filter),
            format!("its Bloom filter is none of {BLOOM_FILTERS:?}"),
        ),
    ];
    if let Some((_, cause)) = rules.into_iter().find(|(holds, _)| !holds) {
        return Err(Exception::invalid(format_args!(
            "cannot make the family '{}': {cause}",
            name.escape_ascii()
        )));
    }
    Ok(FamilyDescriptor::new(name)
        .attribute("VERSIONS", versions)
        .attribute("COMPRESSION", compression)
        .attribute("IN_MEMORY", is_in_memory)
        .attribute("BLOOMFILTER", bloom_filter)
        .attribute("BLOCKCACHE", has_block_cache)
        .attribute("TTL", if ttl > 0 { ttl } else { FOREVER }))
}

/// A `ColumnDescriptor`, with its name.
fn describe_family(family: &FamilyDescriptor) -> (Bytes, Struct) {
    fn attribute<T: FromStr>(family: &FamilyDescriptor, key: &str, default: T) -> T {
        family
            .attributes
            .get(key)
            .and_then(|text| text.to_lowercase().parse().ok())
            .unwrap_or(default)
    }
    let choice = |key, default: &str| attribute(family, key, default.to_string()).to_uppercase();
    let name = Bytes::from([&family.name[..], b":"].concat());
    let described = Struct::default()
        .with(1, name.clone())
        .with(2, attribute(family, "VERSIONS", 1_i32))
        .with(3, choice("COMPRESSION", "NONE"))
        .with(4, attribute(family, "IN_MEMORY", false))
        .with(5, choice("BLOOMFILTER", "ROW"))
        .with(6, 0_i32)
        .with(7, 0_i32)
        .with(8, attribute(family, "BLOCKCACHE", true))
        .with(9, attribute(family, "TTL", FOREVER));
    (name, described)
}

/// A `TRegionInfo`.
fn describe_region(region: RegionLocation) -> Struct {
    const VERSION: i8 = 1;
    let RegionLocation { name, id, start, end, server, .. } = region;
    let (host, port) = server.unwrap_or_default();
    let described = Struct::default().with(1, start).with(2, end).with(3, id as i64).with(4, name);
    described.with(5, VERSION).with(6, host).with(7, i32::from(port))
}
