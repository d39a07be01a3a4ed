//! One call at a time, beside an empty one.

use std::time::Duration;

use minicluster::MiniCluster;

use crate::cells::{self, FAMILY, Order, QUALIFIER, VALUE};
use crate::report::{self, medians, timed};
use crate::{Result, block_on};

const CALLS: u64 = 20_000;

pub fn report() -> Result {
    let [ping, put, get, get_flushed] = medians(9, || {
        block_on(async {
            let cluster = MiniCluster::builder().start().await?;
            let (client, server) = (cluster.client(), cluster.tablet_servers()[0].id());
            let table = client.create_table("cells").await?;
            let ping = each(async |_| Ok(client.ping(server).await?)).await?;
            let put = each(async |row| Ok(table.put(row, FAMILY, QUALIFIER, VALUE).await?)).await?;
            let get = each(async |row| cells::get(&table, row).await).await?;
            table.flush().await?;
            Ok([ping, put, get, each(async |row| cells::get(&table, row).await).await?])
        })
    })?;
    report::table("Single calls", &["", "Time", "An empty RPC", "Ratio", "Target"]);
    report::compare("Get, from the memtable", get, ping, 3.0);
    report::compare("Get, from a file", get_flushed, ping, 3.0);
    report::compare("Put", put, ping, 6.0);
    Ok(())
}

/// The time for a call with each of the rows.
async fn each(call: impl AsyncFn([u8; 16]) -> Result) -> Result<Duration> {
    let all = async {
        for n in 0..CALLS {
            call(Order::Random.row(n)).await?;
        }
        Result::Ok(())
    };
    Ok(timed(all).await? / CALLS as u32)
}
