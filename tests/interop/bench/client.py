"""The rates of HBase's Java client on minicluster and on HBase's test cluster."""

from bench.group import Group
from bench.report import at_least, attempt, figure, table
from bench.servers import HBASE, MINICLUSTER, OPENS, Server
from processes import java

LOADS = {"puts": "Single puts", "gets": "Single gets", "scans": "Full scans"}


def read_rates(client: Group) -> dict[str, float]:
    lines = [client.read_line().split() for _ in LOADS]
    return {load: float(rate) for load, rate in lines}


def measure(server: Server) -> dict[str, float]:
    assert server.zookeeper
    with server.start() as running:
        command = [*java("bench", "Rates", OPENS), server.zookeeper(running.greeting)]
        with Group(f"rates-{server.name}", command) as client:
            return read_rates(client)


def main() -> None:
    ours = measure(MINICLUSTER)
    theirs = attempt(HBASE.title, lambda: measure(HBASE))
    header = ["Rows per second", MINICLUSTER.title]
    rows = {load: [title, figure(ours[load])] for load, title in LOADS.items()}
    if theirs:
        header += [HBASE.title, "Ratio", "Target", ""]
        for load, row in rows.items():
            row += [figure(theirs[load]), *at_least(2, ours[load] / theirs[load])]
    table(header, list(rows.values()))
