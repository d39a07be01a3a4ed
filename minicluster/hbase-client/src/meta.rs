//! Looking regions up in `hbase:meta`.
//!
//! Meta has a row `table,start,id` for each region, so a reverse scan from a row of the table meets that row's region
//! first. Only the parents of splits can come before it, since they stay in meta for a while.

use bytes::Bytes;
use prost::Message;
use tokio::time::Instant;

use crate::admin::check_name;
use crate::client::Client;
use crate::error::{Error, Result, error};
use crate::locator::{Region, Spot};
use crate::row::Row;
use crate::transport::{Address, Method, Reply, Request};
use crate::wire::PROTOBUF_MAGIC;
use crate::wire::cells::MAX_ROW_BYTES;
use crate::wire::names::META;
use crate::wire::pb::table_state::State;
use crate::wire::pb::{self, RegionInfo, RegionSpecifier, TableName};

/// How many of meta's rows one call asks for, to find one region and to list all.
const ROWS_OF_A_LOOKUP: u32 = 4;
const ROWS_OF_A_LISTING: u32 = 1000;
/// These sort before and after the id of every region.
const LEAST_ID: &[u8] = b"00000000000000";
const GREATEST_ID: &[u8] = b"99999999999999";

/// A region, as [`Admin::regions`](crate::Admin::regions) has found it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegionLocation {
    /// Its full name, `table,start,id.encoded.`
    pub name: Bytes,
    /// Tells it from earlier regions with the same start. In HBase it is the time of its creation.
    pub id: u64,
    /// Its first row. The table's first region has an empty one.
    pub start: Bytes,
    /// The first row after it. The table's last region has an empty one.
    pub end: Bytes,
    /// The host and the port of the server that has it, or that had it last.
    pub server: Option<(String, u16)>,
}

pub(crate) async fn list(
    client: &Client,
    table: &str,
    deadline: Instant,
) -> Result<Vec<RegionLocation>> {
    let table = &TableName::new(table).to_string();
    let (meta, mut regions) = (Meta::of(client, table, deadline)?, Vec::new());
    let mut start = meta.end();
    loop {
        let rows = meta.rows_before(start.clone(), ROWS_OF_A_LISTING).await?;
        let Some(last) = rows.last().filter(|last| *last.key() != start) else { break };
        start = last.key().clone();
        for row in &rows {
            let is_ours = |info: &RegionInfo| info.table.to_string() == *table && !info.is_split;
            regions.extend(region_of(row)?.filter(is_ours).map(|info| RegionLocation {
                name: info.name(),
                id: info.id,
                start: info.start,
                end: info.end,
                server: server_of(row).map(|server| (server.host.to_string(), server.port)),
            }));
        }
    }
    regions.reverse();
    if regions.is_empty() { Err(meta.no_such_table()) } else { Ok(regions) }
}

pub(crate) async fn look_up(
    client: &Client,
    table: &str,
    spot: Spot<'_>,
    deadline: Instant,
) -> Result<Region> {
    let meta = Meta::of(client, table, deadline)?;
    let (info, row) = meta.nearest_region(spot).await?;
    // A region that is closed still names its last server.
    let is_closed = matches!(text(&row, "state"), Some("CLOSED" | "OFFLINE"));
    let server = server_of(&row).filter(|_| !is_closed);
    match server.map(|server| Region::new(&info, server)) {
        Some(region) if region.has(spot) => Ok(region),
        _ if meta.is_disabled().await? => {
            Err(error!(TableDisabled, "the table {table} is disabled"))
        }
        _ => Err(error!(Unavailable, "no server has that region of {table} now")),
    }
}

struct Meta<'a> {
    client: &'a Client,
    table: &'a str,
    deadline: Instant,
}

impl<'a> Meta<'a> {
    fn of(client: &'a Client, table: &'a str, deadline: Instant) -> Result<Self> {
        if table == META {
            return Err(error!(InvalidInput, "this client cannot use {META} as a table"));
        }
        check_name(table).map(|()| Self { client, table, deadline })
    }

    /// A key after all of the table's rows.
    fn end(&self) -> Bytes {
        format!("{}\0", self.table).into()
    }

    fn no_such_table(&self) -> Error {
        error!(TableNotFound, "there is no table {}", self.table)
    }

    /// The last region that starts at or before `spot` and has not been split, with its row.
    async fn nearest_region(&self, spot: Spot<'_>) -> Result<(RegionInfo, Row)> {
        let table = self.table;
        let mut start = match spot {
            Spot::At(row) => self.key(row, GREATEST_ID),
            Spot::Before(row) => self.key(row, LEAST_ID),
            Spot::End => self.end(),
        };
        let mut missing = self.no_such_table();
        loop {
            let rows = self.rows_before(start.clone(), ROWS_OF_A_LOOKUP).await?;
            match rows.last() {
                Some(last) if *last.key() != start && Instant::now() < self.deadline => {
                    start = last.key().clone()
                }
                _ => return Err(missing),
            }
            for row in rows {
                match region_of(&row)? {
                    Some(info) if info.table.to_string() != table => return Err(missing),
                    Some(info) if !info.is_split => return Ok((info, row)),
                    _ => missing = error!(Unavailable, "{META} has a hole in {table}"),
                }
            }
        }
    }

    /// Cuts `row` short if the key would be too long for a row of meta.
    fn key(&self, row: &[u8], id: &[u8]) -> Bytes {
        let room = MAX_ROW_BYTES.saturating_sub(self.table.len() + id.len() + 2);
        [self.table.as_bytes(), &row[..row.len().min(room)], id].join(&b',').into()
    }

    /// Up to `count` of the table's rows in meta, backwards from just before `start`.
    async fn rows_before(&self, start: Bytes, count: u32) -> Result<Vec<Row>> {
        let scan = pb::Scan {
            families: vec![pb::Family { name: "info".into(), qualifiers: Vec::new() }],
            start,
            includes_start: Some(false),
            stop: self.key(b"", b""),
            includes_stop: Some(true),
            is_reversed: true,
            ..Default::default()
        };
        let request = |region| pb::ScanRequest {
            region: Some(region),
            scan: Some(scan),
            results: Some(count),
            close: true,
            ..Default::default()
        };
        let reply: Reply<pb::ScanResponse> = self.call(Method::SCAN, request).await?;
        Ok(Row::parts_of_scan(reply)?.into_iter().map(|(row, _)| row).collect())
    }

    async fn is_disabled(&self) -> Result<bool> {
        let key = Bytes::copy_from_slice(self.table.as_bytes());
        let families = vec![pb::Family { name: "table".into(), qualifiers: vec!["state".into()] }];
        let get = pb::Get { row: key.clone(), families, ..Default::default() };
        let mut reply: Reply<pb::GetResponse> =
            self.call(Method::GET, |region| pb::GetRequest { region, get }).await?;
        let row = Row::decode(key, reply.message.row, &mut reply.cells)
            .map_err(|error| error.without_effect())?;
        let state =
            row.value("table", "state").and_then(|state| pb::TableState::decode(&state[..]).ok());
        Ok(state.is_some_and(|state| matches!(state.state(), State::Disabled | State::Disabling)))
    }

    async fn call<Q: Message, M: Message + Default>(
        &self,
        method: Method,
        request: impl FnOnce(RegionSpecifier) -> Q,
    ) -> Result<Reply<M>> {
        let (registry, transport) = (self.client.registry(), self.client.transport());
        let meta = registry.meta(transport, self.deadline).await?;
        let request = Request::new(method, &request(meta.name.clone()));
        transport.call(&meta.server, &request, self.deadline).await.map_err(|error| {
            registry.note_failure(&meta.server, &error);
            error.introduced(format_args!("cannot read {META}"))
        })
    }
}

fn text<'a>(row: &'a Row, qualifier: &str) -> Option<&'a str> {
    str::from_utf8(row.value("info", qualifier)?).ok()
}

fn server_of(row: &Row) -> Option<Address> {
    text(row, "server").and_then(Address::parse)
}

/// Returns nothing for a row that describes no region.
fn region_of(row: &Row) -> Result<Option<RegionInfo>> {
    let Some(value) = row.value("info", "regioninfo") else { return Ok(None) };
    let info = value.strip_prefix(PROTOBUF_MAGIC).and_then(|info| RegionInfo::decode(info).ok());
    let key = row.key().escape_ascii();
    info.map(Some).ok_or_else(|| {
        error!(MalformedReply, "the row {key} of {META} is malformed").without_effect()
    })
}
