"""The child process, `minicluster up`.

It stops when its standard input ends. The interpreter holds the only other end of that pipe, so
the child ends with it, even if it is killed.
"""

import json
import os
import shutil
import subprocess
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import cache
from importlib import metadata
from threading import Thread
from typing import TypeAlias

from ._control import MiniclusterError, millis

Option: TypeAlias = (
    str | float | bool | timedelta | os.PathLike[str] | Mapping[str, str | int | bool] | None
)
"""The value of one of the flags of `minicluster up`. `None` leaves the flag out."""

DEFAULTS: Mapping[str, Option] = {
    "hbase": True,
    "timeouts": "short",
    "port": 0,
    "zk_port": 0,
    "monitor_port": 0,
    "thrift_port": 0,
}
ON_OR_OFF = ("balancing", "garbage_collection")
SECONDS_TO_STOP = 30
LINES_KEPT = 200


def flags(options: Mapping[str, Option]) -> Iterator[str]:
    for name, value in {**DEFAULTS, **options}.items():
        flag = "--" + name.replace("_", "-")
        match value:
            case bool() if name in ON_OR_OFF:
                yield f"{flag}={'on' if value else 'off'}"
            case True:
                yield flag
            case False | None:
                pass
            case timedelta() | float():
                yield f"{flag}={millis(value)}ms"
            case Mapping():
                for key, each in value.items():
                    yield f"{flag}={key}={json.dumps(each) if isinstance(each, bool) else each}"
            case _:
                yield f"{flag}={value}"


def find_binary() -> str:
    return checked(os.environ.get("MINICLUSTER_BIN") or own_binary() or "minicluster")


@cache
def own_binary() -> str | None:
    """The wheel's binary, which is not on the `PATH` unless its environment is active."""
    names = ("minicluster", "minicluster.exe")
    files = (file for file in metadata.files("minicluster") or () if file.name in names)
    return next(filter(None, (shutil.which(str(file.locate())) for file in files)), None)


@cache
def checked(binary: str) -> str:
    try:
        actual = subprocess.check_output([binary, "--version"], encoding="utf-8").strip()
    except (OSError, subprocess.CalledProcessError) as error:
        advice = "put minicluster on the PATH, or its path in MINICLUSTER_BIN"
        raise MiniclusterError(f"cannot run {binary}: {error}; {advice}") from error
    if actual != (wanted := f"minicluster {metadata.version('minicluster')}"):
        raise MiniclusterError(f"{binary} is {actual!r}, and this kit needs {wanted!r}")
    return binary


class Process:
    def __init__(self, options: Mapping[str, Option]) -> None:
        self.binary = find_binary()
        command = [self.binary, "up", "--json", "--exit-with-stdin", *flags(options)]
        self._child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            # Ctrl-C is meant for the test or the notebook's cell, and not for its cluster.
            start_new_session=True,
        )
        self._is_running = True
        self._printed: deque[bytes] = deque(maxlen=LINES_KEPT)
        self._reader = Thread(target=self._read_stderr, daemon=True)
        self._reader.start()
        running.add(self)

    def _read_stderr(self) -> None:
        assert self._child.stderr
        with self._child.stderr as lines:
            for line in lines:
                self._printed.append(line)

    def read_addresses(self) -> dict[str, str]:
        assert self._child.stdout
        with self._child.stdout as lines:
            line = lines.readline()
        if line.startswith(b"{"):
            addresses: dict[str, str] = json.loads(line)
            return addresses
        self.stop()
        raise MiniclusterError("minicluster has ended without starting a cluster")

    def printed(self) -> str:
        return b"".join(self._printed.copy()).decode(errors="replace").strip()

    def stop(self) -> None:
        """Raises an error if the cluster has failed, as it does when a node has crashed."""
        if not self._is_running:
            return
        self.let_go()
        try:
            self._child.wait(SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self._child.kill()
        self._reader.join()
        if status := self._child.wait():
            kind = "InvalidInput" if status == 2 else "Unavailable"
            raise MiniclusterError(f"minicluster ended with {status}: {self.printed()}", kind)

    def let_go(self) -> None:
        """Closes this interpreter's end of the pipe."""
        assert self._child.stdin
        self._child.stdin.close()
        self._is_running = False


def let_go_of_all() -> None:
    """Keeps a forked interpreter from holding the pipes open, and from waiting for the clusters."""
    for process in running:
        process.let_go()


running: weakref.WeakSet[Process] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=let_go_of_all)
