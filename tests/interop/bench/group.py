"""A child process together with its descendants, since MiniAccumuloCluster is several JVMs."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from bench.report import NotMeasured
from processes import TARGET

WORK = TARGET / "interop" / "bench"
LIFETIME = 180.0
"""Seconds after which a group is killed, which ends any wait for its output."""


class Group:
    """Killed when its `with` block ends. Its stderr goes to a log with its name."""

    def __init__(
        self, name: str, command: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> None:
        self._name, self._log = name, WORK / f"{name}.log"
        with self._log.open("w") as log:
            try:
                self._leader = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env={**os.environ, **(environment or {})},
                    encoding="utf-8",
                    process_group=0,
                )
            except OSError as error:
                raise NotMeasured(f"{name} cannot be started: {error}") from error
        assert self._leader.stdin
        assert self._leader.stdout
        self._stdin, self._stdout = self._leader.stdin, self._leader.stdout
        self._watchdog = threading.Timer(LIFETIME, self._kill)

    def __enter__(self) -> Self:
        self._watchdog.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.cancel()
        self._kill()
        self._leader.communicate()

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._leader.pid, signal.SIGKILL)

    def write_line(self, line: str) -> None:
        print(line, file=self._stdin, flush=True)

    def read_line(self) -> str:
        if line := self._stdout.readline():
            return line.removesuffix("\n")
        how = f"timed out after {LIFETIME:.0f} s" if self._watchdog.finished.is_set() else "exited"
        raise NotMeasured(f"{self._name} {how}; see {self._log}")

    def expect(self, wanted: str) -> None:
        if (line := self.read_line()) != wanted:
            raise NotMeasured(f"{self._name} printed {line!r} instead of {wanted!r}")

    def size(self) -> int:
        return sum(1 for _ in self._members())

    def proportional_mib(self, *, with_first: bool = True) -> float:
        """Resident memory, with each shared page divided among the processes that map it."""
        members = (it for it in self._members() if with_first or it.name != str(self._leader.pid))
        rollups = ((member / "smaps_rollup").read_text() for member in members)
        return sum(int(rollup.split("\nPss:")[1].split()[0]) for rollup in rollups) / 1024

    def status_mib(self, field: str) -> float:
        """The first process's resident memory: `VmRSS` now, or `VmHWM` at its peak."""
        status = Path(f"/proc/{self._leader.pid}/status").read_text()
        return int(status.split(f"\n{field}:")[1].split()[0]) / 1024

    def reset_peak(self) -> None:
        Path(f"/proc/{self._leader.pid}/clear_refs").write_text("5")

    def cpu_seconds(self) -> float:
        """User and system time so far."""
        ticks = sum(int(field) for member in self._members() for field in stat(member)[11:13])
        return ticks / os.sysconf("SC_CLK_TCK")

    def _members(self) -> Iterator[Path]:
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(FileNotFoundError, ProcessLookupError):
                state, _parent, group, *_ = stat(process)
                if int(group) == self._leader.pid and state != "Z":
                    yield process


def stat(process: Path) -> list[str]:
    """The fields after the program's name, which may itself hold spaces."""
    return (process / "stat").read_text(errors="replace").rpartition(")")[2].split()
