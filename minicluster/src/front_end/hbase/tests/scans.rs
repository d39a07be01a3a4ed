//! Scanners: their batches, and why they end.

use super::*;
use crate::client::Mutation;
use crate::error::{ErrorKind, Result};
use crate::front_end::hbase::wire::decode_cells;
use crate::node::Call;

/// Writes rows of up to three cells, of which some are deleted again. Returns what is left, as `row/column`.
async fn fill(table: &crate::client::Table, rng: &mut Rng) -> Result<Vec<Bytes>> {
    let (mut writer, mut left) = (table.batch_writer(), Vec::new());
    for row in (0..1500).map(|n| format!("{n:04}")) {
        let is_deleted = rng.u8(..4) == 0;
        for column in &["a", "b", "c"][..rng.usize(1..=3)] {
            let value = Bytes::from(format!("{row}/{column}"));
            writer.write(Mutation::new(&row).put("info", column, &value)).await?;
            left.extend((!is_deleted).then_some(value));
        }
        if is_deleted {
            writer.write(Mutation::new(&row).delete_row()).await?;
        }
    }
    writer.flush().await.map(|()| left)
}

/// The cells of each of a reply's results, wherever it has them.
fn results(reply: &pb::ScanResponse, block: Bytes) -> Vec<Vec<pb::Cell>> {
    let mut cells = decode_cells(block).unwrap().into_iter();
    let counted = reply.cell_counts.iter().map(|n| cells.by_ref().take(*n as usize).collect());
    counted.chain(reply.rows.iter().map(|row| row.cells.clone())).collect()
}

#[tokio::test]
async fn batches_of_any_size_add_up_to_the_table_as_it_was() -> Result<()> {
    let cluster = builder().start().await?;
    for seed in seeds(16) {
        let (mut rng, name) = (Rng::with_seed(seed), format!("t{seed}"));
        let table = cluster.client().create_table(&name).await?;
        let mut expected = fill(&table, &mut rng).await?;
        let (region, host, _) = cluster.region(&name).await;
        let codec = (seed / 8 % 2 == 0).then(|| CODEC.into());
        let header =
            pb::ConnectionHeader { service: "ClientService".into(), codec, ..Default::default() };
        let mut connection = Connection::open(&cluster.port_of(host.id()).await, header).await;
        let batch = [0, 2][seed as usize / 2 % 2];
        let scan = pb::Scan {
            is_reversed: seed % 2 == 1,
            batch: Some(batch as u32),
            max_result_size: [0, 50_000][seed as usize / 4 % 2],
            ..Default::default()
        };
        if scan.is_reversed {
            expected.sort_by(|a, b| b[..4].cmp(&a[..4]));
        }
        let mut request = pb::ScanRequest {
            region: Some(region),
            scan: Some(scan),
            takes_partial_rows: true,
            ..Default::default()
        };
        let mut values = Vec::new();
        loop {
            request.results = Some([1, 30, 100, 250][rng.usize(..4)]);
            connection.send("Scan", &request).await;
            let (reply, block) = connection.receive_with_block().await.unwrap();
            let results = results(&reply, block);
            assert!(results.len() <= request.results() as usize, "seed {seed}");
            assert!(batch == 0 || results.iter().all(|cells| cells.len() <= batch), "seed {seed}");
            values.extend(results.into_iter().flatten().map(|cell| cell.value));
            if !reply.has_more_in_region() {
                break;
            }
            request.scanner = reply.scanner;
            table.put(format!("{:04}", rng.u32(..1500)), "info", "a", "too late").await?;
        }
        assert_eq!((values, host.open_scanners()), (expected, 0), "seed {seed}");
    }
    cluster.shutdown().await
}

#[tokio::test]
async fn a_limit_ends_a_scan_within_a_batch() -> Result<()> {
    let cluster = builder().start().await?;
    let table = cluster.client().create_table("t").await?;
    let cells = fill(&table, &mut Rng::with_seed(0)).await?;
    let rows: Vec<_> = cells.chunk_by(|a, b| a[..4] == b[..4]).collect();
    let (region, host, _) = cluster.region("t").await;
    let (service, codec) = ("ClientService".into(), Some(CODEC.into()));
    let header = pb::ConnectionHeader { service, codec, ..Default::default() };
    let mut connection = Connection::open(&cluster.port_of(host.id()).await, header).await;
    let (region, scan) = (Some(region), Some(pb::Scan::default()));
    let mut request = pb::ScanRequest { region, scan, results: Some(250), ..Default::default() };
    for (row_limit, expected) in [(370, &rows[..250]), (120, &rows[250..370])] {
        request.row_limit = row_limit;
        connection.send("Scan", &request).await;
        let (reply, block) = connection.receive_with_block().await.unwrap();
        let values = |row: Vec<pb::Cell>| row.into_iter().map(|cell| cell.value).collect();
        let sent: Vec<Vec<_>> = results(&reply, block).into_iter().map(values).collect();
        assert_eq!(sent, expected);
        assert_eq!(reply.are_partial, vec![false; expected.len()]);
        assert_eq!(reply.has_more(), expected.len() < row_limit as usize);
        request.scanner = reply.scanner;
    }
    assert_eq!(host.open_scanners(), 0);
    cluster.shutdown().await
}

/// Opens a scanner, takes `rows` from it, and returns the request for as many more.
async fn open(connection: &mut Connection, region: RegionSpecifier, rows: u32) -> pb::ScanRequest {
    let next = pb::ScanRequest { results: Some(rows), ..Default::default() };
    let first =
        pb::ScanRequest { region: Some(region), scan: Some(pb::Scan::default()), ..next.clone() };
    let scanner = connection.call::<pb::ScanResponse>("Scan", &first).await.unwrap().scanner;
    pb::ScanRequest { scanner, ..next }
}

#[tokio::test]
async fn a_scanner_that_is_gone_is_told_the_true_cause() -> Result<()> {
    let cluster = builder().start().await?;
    let table = cluster.client().create_table("t").await?;
    fill(&table, &mut Rng::with_seed(0)).await?;
    let unknown = |outcome: Result<(), _>, cause: &str| {
        assert_throws(outcome, "UnknownScannerException", cause)
    };

    let (region, first, mut connection) = cluster.region("t").await;
    let next = open(&mut connection, region.clone(), 1).await;
    assert_eq!(first.node()?.expire_scanners(), 1);
    unknown(connection.run("Scan", &next).await, "a hook expired its lease");

    let next = open(&mut connection, region.clone(), 1).await;
    let second = cluster.metadata_server().await?;
    table.move_tablet("", second.id()).await?;
    assert_throws(connection.run("Scan", &next).await, "NotServingRegionException", "unloading");
    unknown(connection.run("Scan", &next).await, "when a read failed");
    let (_, _, mut connection) = cluster.region("t").await;
    unknown(connection.run("Scan", &next).await, &format!("{} opened it", first.id()));

    first.kill();
    let next = open(&mut connection, region, 1).await;
    second.restart().await?;
    cluster.settle().await?;
    let (_, _, mut connection) = cluster.region("t").await;
    unknown(connection.run("Scan", &next).await, "has been restarted since");
    let made_up = pb::ScanRequest { scanner: Some(7), ..next };
    unknown(connection.run("Scan", &made_up).await, "has no such scanner");

    let never = cluster.intercept(Call::NextBatch).from("client-1".parse()?).fail();
    assert_eq!(never.reached().await.unwrap_err().kind(), ErrorKind::InvalidInput);
    cluster.shutdown().await
}

#[tokio::test]
async fn an_evicted_scanner_can_be_reopened_at_its_read_point() -> Result<()> {
    let cluster = builder().memtable_budget(32 << 20).start().await?;
    let descriptor = minicluster_hbase_client::TableDescriptor::new("t").family("info");
    cluster.hbase_client().admin().create_table(&descriptor).await.unwrap();
    let table = cluster.client().table("t").await?;
    for (row, value) in [("a", &[][..]), ("large", &vec![0; 4 << 20]), ("z", b"old")] {
        table.put(row, "info", "q", value).await?;
    }
    let (region, _, mut connection) = cluster.region("t").await;
    let scan = |scan, rows| pb::ScanRequest {
        region: Some(region.clone()),
        scan: Some(scan),
        results: Some(rows),
        ..Default::default()
    };
    let pb::ScanResponse { scanner, read_point, .. } =
        connection.call("Scan", &scan(pb::Scan::default(), 1)).await.unwrap();
    table.put("z", "info", "q", "new").await?;
    // Each of these is left holding the large cell.
    for _ in 0..45 {
        open(&mut connection, region.clone(), 1).await;
    }
    let next = pb::ScanRequest { scanner, results: Some(1), ..Default::default() };
    assert_throws(connection.run("Scan", &next).await, "UnknownScannerException", "waited longest");

    table.compact().await?;
    let again =
        pb::Scan { start: "z".into(), read_point: read_point.unwrap(), ..Default::default() };
    let reply: pb::ScanResponse = connection.call("Scan", &scan(again, 1)).await.unwrap();
    assert_eq!(reply.rows[0].cells[0].value, "old");
    cluster.shutdown().await
}
