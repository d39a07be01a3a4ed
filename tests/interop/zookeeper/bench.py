"""Measures the emulator and a real ZooKeeper in one run, and prints a Markdown table."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from statistics import median

from zookeeper import requests, servers
from zookeeper.connection import Connection
from zookeeper.load import Run, drive
from zookeeper.requests import Op

LAUNCHES = 5
IDLE_SECONDS = 1.0
WARM_UP_SECONDS = 6.0
ROUNDS = 3
ROUND_SECONDS = 1.0
DATA = bytes(100)
LOADS = {"Reads": requests.read(Op.GET_DATA, "/node"), "Writes": requests.set_data("/node", DATA)}

Start = Callable[[], AbstractContextManager[servers.Server]]


def start_reference() -> AbstractContextManager[servers.Server]:
    """With the heap limit that ZooKeeper's start script sets, and the JVM's own compilers."""
    return servers.reference(jvm=["-Xmx1000m"])


def launch(start: Start) -> tuple[float, float]:
    """Milliseconds until a session is granted, and resident MiB after idling."""
    began = time.perf_counter()
    with start() as server, closing(Connection(server.port)) as connection:
        assert connection.handshake(30_000)
        elapsed = time.perf_counter() - began
        time.sleep(IDLE_SECONDS)
        return elapsed * 1000, server.process.resident_bytes() / 2**20


def throughput(start: Start) -> dict[str, Run]:
    """The median round of each load."""
    runs = {}
    with start() as server:
        with closing(Connection(server.port)) as connection:
            connection.handshake(30_000)
            connection.socket.sendall(requests.create("/node", DATA).frame(1))
            connection.receive()
        for name, request in LOADS.items():
            drive(server.port, request, 4, WARM_UP_SECONDS)
            for count, label in ((1, "1 connection"), (4, "4 connections")):
                rounds = sorted(
                    drive(server.port, request, count, ROUND_SECONDS) for _ in range(ROUNDS)
                )
                runs[f"{name} per second, {label}"] = rounds[ROUNDS // 2]
    return runs


def main() -> None:
    load_before = os.getloadavg()[0]
    starts: tuple[Start, Start] = (servers.emulator, start_reference)
    launches = [[launch(start) for _ in range(LAUNCHES)] for start in starts]
    ours, theirs = (throughput(start) for start in starts)

    print("| | zk-emulator | ZooKeeper | Ratio |")
    print("|---|---:|---:|---:|")
    for column, name in enumerate(("Launch to first answer (ms)", "Idle memory (MiB resident)")):
        small, large = (median(row[column] for row in side) for side in launches)
        print(f"| {name} | {small:,.1f} | {large:,.1f} | 1/{large / small:,.0f} |")
    for name in ours:
        fast, slow = ours[name].per_second, theirs[name].per_second
        print(f"| {name} | {fast:,.0f} | {slow:,.0f} | {fast / slow:.1f}x |")
    busiest = max(run.generator_cpu for run in (*ours.values(), *theirs.values()))
    print(f"\n{os.cpu_count()} cores, load average {load_before:.2f} at the start.", end=" ")
    print(f"The load generator used at most {busiest:.0%} of a core.")


if __name__ == "__main__":
    main()
