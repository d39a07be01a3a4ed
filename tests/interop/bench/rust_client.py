"""The rates of the Rust client on HBase's test cluster, beside the Java client's and gohbase's."""

import statistics
import subprocess

from bench.cargo import ROOT
from bench.client import LOADS
from bench.group import WORK, Group
from bench.report import at_least, figure, table
from bench.servers import HBASE, OPENS
from processes import java

RUNS = 3
CLIENTS = ("Rust", "Java", "gohbase")
BENCH = [
    *["cargo", "bench", "--quiet", "--locked", f"--manifest-path={ROOT / 'Cargo.toml'}"],
    *["--package=minicluster-hbase-client", "--bench=rates"],
]


def measure(client: str) -> dict[str, float]:
    """Each run has a new cluster, so that no client finds it warmed up by another."""
    with HBASE.start() as running:
        zookeeper, master = running.greeting.split()
        command = {
            "Rust": BENCH,
            "Java": [*java("bench", "Rates", OPENS), zookeeper],
            "gohbase": [str(WORK / "gohbase-rates"), zookeeper],
        }[client]
        with Group(f"rates-{client}", command, {"HBASE_NODE": master}) as program:
            lines = [program.read_line().split() for _ in LOADS]
    return {load: float(rate) for load, rate in lines}


def main() -> None:
    subprocess.run([*BENCH, "--no-run"], check=True)
    runs = [{client: measure(client) for client in CLIENTS} for _ in range(RUNS)]
    rows = []
    for load, title in LOADS.items():
        rates = [[run[client][load] for run in runs] for client in CLIENTS]
        ours, *theirs = map(statistics.median, rates)
        cells = [
            f"{figure(statistics.median(each))} ({figure(min(each))} to {figure(max(each))})"
            for each in rates
        ]
        rows.append([title, *cells, *at_least(1, ours / max(theirs))])
    table(["Rows per second", *CLIENTS, "Over the faster", "Target", ""], rows)
