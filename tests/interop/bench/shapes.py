"""What data of ordinary but awkward shapes costs the server, with gohbase as the client."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

from kazoo.client import KazooClient

from bench.group import WORK, Group
from bench.meter import Cost, meter
from bench.report import at_least, at_most, figure, table, verdict
from bench.servers import MINICLUSTER, Running
from processes import binary

ROUNDS_OF_WRITERS = 3
ZNODE_BYTES, ZNODE_WRITES = 100_000, 3000


@contextmanager
def start(*options: str) -> Iterator[Running]:
    server = replace(MINICLUSTER, command=lambda it: [*MINICLUSTER.command(it), *options])
    with server.start() as running:
        yield running


@contextmanager
def start_durable() -> Iterator[tuple[Running, Path]]:
    with tempfile.TemporaryDirectory() as directory, start(f"--dir={directory}") as running:
        yield running, Path(directory)


def address(running: Running, port: str) -> str:
    return str(json.loads(running.greeting)[port])


def run(shape: str, running: Running) -> dict[str, Cost]:
    command = [str(WORK / "shapes"), shape, address(running, "zookeeper")]
    with Group(f"shapes-{shape}", command) as client:
        return meter(running.group, client)


def measure(shape: str, *options: str) -> dict[str, Cost]:
    with start(*options) as running:
        return run(shape, running)


def growth(costs: dict[str, Cost], limit: float) -> Iterator[list[str]]:
    """A row for each load that was run at a `small` and a `large` size."""
    for name in (it.removeprefix("small ") for it in costs if it.startswith("small ")):
        small, large = (costs[f"{size} {name}"].cpu_microseconds for size in ("small", "large"))
        yield [name, figure(small), figure(large), *at_most(limit, large / small)]


def within(title: str, value: float, limit: float, unit: str) -> list[str]:
    return [title, f"{figure(value)}{unit}", f"at most {limit}{unit}", verdict(value <= limit)]


def syncs_of_a_batch() -> int:
    """Counted by a trap that observes the table's server, in a second run of the load."""
    with start_durable() as (running, _):

        def command(*words: str) -> str:
            options = ["--json", f"--connect={address(running, 'grpc')}"]
            return subprocess.check_output([binary("minicluster"), *words, *options], text=True)

        run("increments", running)
        command("trap", "disk", "log", "observe", "--only=sync", "--always")
        run("increments", running)
        return int(json.loads(command("trap", "list"))["hits"])


def writers() -> list[str]:
    ratios = []
    for _ in range(ROUNDS_OF_WRITERS):
        with start_durable() as (running, _):
            durable = run("writers", running)["puts"].rate
        ratios.append(durable / measure("writers")["puts"].rate)
    title = "32 writers under `--dir`, over their rate in a temporary directory"
    return [title, *at_least(0.7, median(ratios))]


def most_disk_for_a_znode() -> float:
    with start_durable() as (running, directory):
        client = KazooClient(address(running, "zookeeper"))
        client.start()
        client.create("/hot")
        sizes = []
        for number in range(ZNODE_WRITES):
            client.set("/hot", bytes([number % 256]) * ZNODE_BYTES)
            sizes.append(sum(file.stat().st_blocks for file in directory.rglob("*")) * 512)
        client.stop()
    return max(sizes) / 2**20


def main() -> None:
    wide = measure("wide")
    rows = [*growth(wide, 3), *growth(measure("overwrites"), 3), *growth(measure("lock"), 2)]
    table(["Server CPU for each", "Small (µs)", "Large (µs)", "Ratio", "Target", ""], rows)
    abandoned = measure("abandoned", "--scanner-lease=10m")["scanners"]
    parts = wide["scan in parts"].peak_growth_mib
    table(
        ["", "Measured", "Target", ""],
        [
            within("Further memory to scan a million columns in parts of 2 MiB", parts, 16, " MiB"),
            within("Memory with 10,000 abandoned scanners", abandoned.final_mib, 256, " MiB"),
            within("Syncs for 1,000 increments under `--dir`", syncs_of_a_batch(), 1, ""),
            writers(),
            within("Most disk for 3,000 writes of a znode", most_disk_for_a_znode(), 64, " MiB"),
        ],
    )
