"""How long a cluster takes from launch to its first row, and what it then costs at rest."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import median

from bench.group import WORK, Group
from bench.report import at_least, at_most, attempt, figure, table, verdict
from bench.servers import ACCUMULO, BIGTABLE, HBASE, MINICLUSTER, Server

LAUNCHES = {MINICLUSTER: 21, ACCUMULO: 3, HBASE: 3, BIGTABLE: 21}
SETTLE_SECONDS = 3
IDLE_SECONDS = 5


@dataclass
class Launch:
    group: Group
    ready_ms: float
    first_row_ms: float | None


@dataclass
class Figures:
    ready_ms: float
    first_row_ms: float | None
    processes: int
    idle_mib: float
    idle_cpu_percent: float


@contextmanager
def launch(server: Server) -> Iterator[Launch]:
    with Group("first-row", [str(WORK / "first-row")]) as client:
        client.expect("waiting")
        with server.start() as running:
            ready_ms, first_row_ms = running.elapsed_ms(), None
            if server.zookeeper:
                client.write_line(server.zookeeper(running.greeting))
                client.expect("written")
                first_row_ms = running.elapsed_ms()
            elif server is ACCUMULO:
                running.group.expect("written")
                first_row_ms = running.elapsed_ms()
            yield Launch(running.group, ready_ms, first_row_ms)


def idle(group: Group) -> tuple[int, float, float]:
    """The number of processes, their MiB, and the percentage of a core that they use."""
    time.sleep(SETTLE_SECONDS)
    before = group.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    used = group.cpu_seconds() - before
    return group.size(), group.proportional_mib(), 100 * used / IDLE_SECONDS


def measure(server: Server) -> Figures:
    launches = []
    for _ in range(LAUNCHES[server] - 1):
        with launch(server) as earlier:
            launches.append(earlier)
    with launch(server) as last:
        launches.append(last)
        at_rest = idle(last.group)
    ready = median(each.ready_ms for each in launches)
    first_rows = [each.first_row_ms for each in launches if each.first_row_ms]
    return Figures(ready, median(first_rows) if first_rows else None, *at_rest)


def targets(ours: Figures, peers: dict[Server, Figures]) -> Iterator[list[str]]:
    for server, theirs in peers.items():
        if theirs.first_row_ms and ours.first_row_ms:
            faster, smaller = (
                theirs.first_row_ms / ours.first_row_ms,
                theirs.idle_mib / ours.idle_mib,
            )
            yield [f"First row: {server.title} over minicluster", *at_least(200, faster)]
            yield [f"Idle memory: {server.title} over minicluster", *at_least(20, smaller)]
        else:
            slower = ours.ready_ms / theirs.ready_ms
            yield [f"Ready: minicluster over {server.title}", *at_most(1, slower)]
    cpu = ours.idle_cpu_percent
    yield ["Idle CPU of minicluster", f"{cpu:.1f}%", "under 1%", verdict(cpu < 1)]


def main() -> None:
    ours = measure(MINICLUSTER)
    peers = {
        server: figures
        for server in (ACCUMULO, HBASE, BIGTABLE)
        if (figures := attempt(server.title, partial(measure, server)))
    }
    measured = {MINICLUSTER: ours, **peers}
    table(
        ["", "Launches", "Ready (ms)", "First row (ms)", "Idle PSS (MiB)", "Idle CPU"],
        [
            [
                server.title,
                str(LAUNCHES[server]),
                *map(figure, (each.ready_ms, each.first_row_ms, each.idle_mib)),
                f"{each.idle_cpu_percent:.1f}%",
            ]
            for server, each in measured.items()
        ],
    )
    table(["", "Measured", "Target", ""], list(targets(ours, peers)))
    table(
        ["", "Processes", "What runs", "Durability"],
        [
            [server.title, str(each.processes), server.shape, server.durability]
            for server, each in measured.items()
        ],
    )
