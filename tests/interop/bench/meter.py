"""What a server spends on a client's loads.

Before a load the client prints `begin`, and after it a count and the load's name. Each time it
then waits for a line, so that the server is measured while nothing else happens.
"""

import time
from dataclasses import dataclass

from bench.group import Group

QUIET_SECONDS = 0.2
MOST_WAITS = 25


@dataclass(frozen=True)
class Cost:
    count: int
    seconds: float
    cpu_seconds: float
    peak_growth_mib: float
    final_mib: float

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    @property
    def cpu_microseconds(self) -> float:
        """For each of the count."""
        return 1e6 * self.cpu_seconds / self.count


def await_quiet(server: Group) -> None:
    """Lets flushes and compactions end. A JVM is never quite idle, so the wait has a limit."""
    for _ in range(MOST_WAITS):
        before = server.cpu_seconds()
        time.sleep(QUIET_SECONDS)
        if server.cpu_seconds() == before:
            return


def meter(server: Group, client: Group) -> dict[str, Cost]:
    """Measures each load, until the client prints `done`."""
    costs = {}
    while client.read_line() != "done":
        await_quiet(server)
        server.reset_peak()
        memory, cpu, began = server.status_mib("VmRSS"), server.cpu_seconds(), time.perf_counter()
        client.write_line("go")
        count, name = client.read_line().split(maxsplit=1)
        costs[name] = Cost(
            count=int(count),
            seconds=time.perf_counter() - began,
            cpu_seconds=server.cpu_seconds() - cpu,
            peak_growth_mib=server.status_mib("VmHWM") - memory,
            final_mib=server.status_mib("VmRSS"),
        )
        client.write_line("go")
    return costs
