"""What HBase's Java client costs minicluster and HBase's test cluster, and how fast it goes."""

from bench.group import Group
from bench.meter import Cost, meter
from bench.report import at_least, attempt, figure, table
from bench.servers import HBASE, MINICLUSTER, OPENS, Server
from processes import java

LOADS = {"puts": "Single puts", "gets": "Single gets", "scans": "Full scans"}


def measure(server: Server) -> dict[str, Cost]:
    assert server.zookeeper
    with server.start() as running:
        command = [*java("bench", "Costs", OPENS), server.zookeeper(running.greeting)]
        with Group(f"costs-{server.name}", command) as client:
            return meter(running.group, client)


def main() -> None:
    ours = measure(MINICLUSTER)
    theirs = attempt(HBASE.title, lambda: measure(HBASE))
    header = [MINICLUSTER.title]
    costs = {load: [title, figure(ours[load].cpu_microseconds)] for load, title in LOADS.items()}
    rates = {load: [title, figure(ours[load].rate)] for load, title in LOADS.items()}
    if theirs:
        header += [HBASE.title, "Times better", "Target", ""]
        for load in LOADS:
            cost, rate = theirs[load].cpu_microseconds, theirs[load].rate
            costs[load] += [figure(cost), *at_least(3, cost / ours[load].cpu_microseconds)]
            rates[load] += [figure(rate), *at_least(1, ours[load].rate / rate)]
    table(["Server CPU for each row (µs)", *header], list(costs.values()))
    table(["Rows per second", *header], list(rates.values()))
