"""One program on Accumulo's own MiniAccumuloCluster, and on the drop-in."""

import time
from statistics import median

from bench.launch import SETTLE_SECONDS
from bench.report import at_least, figure, table
from bench.servers import ACCUMULO, DROP_IN, Server

LAUNCHES = 5


def launch(server: Server) -> list[float]:
    """The milliseconds to the first row, and the MiB without and with the program's own JVM."""
    with server.start() as running:
        running.group.expect("written")
        first_row_ms = float(running.group.read_line())
        time.sleep(SETTLE_SECONDS)
        memory = running.group.proportional_mib
        return [first_row_ms, memory(with_first=False), memory()]


def main() -> None:
    launches = [(launch(DROP_IN), launch(ACCUMULO)) for _ in range(LAUNCHES)]
    ours, theirs = ([*map(median, zip(*each, strict=True))] for each in zip(*launches, strict=True))
    table(
        ["", "First row (ms)", "The cluster's PSS (MiB)", "With the program's JVM (MiB)"],
        [[DROP_IN.title, *map(figure, ours)], [ACCUMULO.title, *map(figure, theirs)]],
    )
    table(
        ["MiniAccumuloCluster over the drop-in", "Measured", "Target", ""],
        [
            ["First row", *at_least(10, theirs[0] / ours[0])],
            ["The cluster's memory", *at_least(10, theirs[1] / ours[1])],
            ["With the program's JVM", *at_least(10, theirs[2] / ours[2])],
        ],
    )
