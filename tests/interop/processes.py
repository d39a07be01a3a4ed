"""Child processes for every suite: where they are built, and talking to them with deadlines."""

import os
import queue
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")

HOST = "127.0.0.1"
TARGET = Path(os.environ.get("INTEROP_TARGET", Path(__file__).parents[2] / "target"))
KITS = [TARGET / "interop/testkit.jar", TARGET / "interop/accumulo.jar"]
PATIENCE = 30.0
"""Seconds that any one wait may take. Only a failing test waits this long."""


def binary(name: str) -> str:
    return str(TARGET / "release" / name)


def kit_jars() -> list[Path]:
    """The Java kits, as `minicluster/kits/package` has built them."""
    jars = (TARGET / "dist/maven").glob("minicluster/*/*/*.jar")
    return sorted(jar for jar in jars if not jar.stem.endswith("-sources"))


def java(suite: str, main: str, options: Sequence[str] = ()) -> list[str]:
    """The command that runs a class with the suite's jars."""
    built = TARGET / "interop" / suite
    kits = ":".join(map(str, KITS))
    return ["java", *options, "-cp", f"{built}/classes:{built}/jars/*:{kits}", main]


def free_port() -> int:
    """A port that was free just now, for a server that cannot pick its own."""
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(what: str, probe: Callable[[], T | None]) -> T:
    """Polls until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE} s until {what}")
        time.sleep(0.005)
    return result


class Process:
    """A child that is spoken to in lines, and killed when its `with` block ends.

    Its stderr is the test's own unless `merge_stderr` is set, so pytest shows it on failure.
    """

    def __init__(self, command: Sequence[str], *, merge_stderr: bool = False) -> None:
        self._child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_stderr else None,
            encoding="utf-8",
        )
        assert self._child.stdin
        assert self._child.stdout
        self._stdin, self._stdout = self._child.stdin, self._child.stdout
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=self._pump, daemon=True).start()

    def _pump(self) -> None:
        with self._stdout:
            for line in self._stdout:
                self._lines.put(line.removesuffix("\n"))
        self._lines.put(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()
        with suppress(BrokenPipeError):
            self._stdin.close()

    def write_line(self, line: str) -> None:
        self._stdin.write(line + "\n")
        self._stdin.flush()

    def read_line(self, patience: float = PATIENCE) -> str:
        """The next line of output. Raises `EOFError` after the last one."""
        try:
            line = self._lines.get(timeout=patience)
        except queue.Empty:
            raise TimeoutError(f"no output for {patience} s from {self._child.args!r}") from None
        if line is None:
            raise EOFError(f"exit code {self.wait()} from {self._child.args!r}")
        return line

    def wait(self) -> int:
        """Closes the child's input and returns its exit code."""
        self._stdin.close()
        return self._child.wait(PATIENCE)

    def running(self) -> bool:
        return self._child.poll() is None

    def resident_bytes(self) -> int:
        kib = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._child.pid)])
        return int(kib) * 1024
