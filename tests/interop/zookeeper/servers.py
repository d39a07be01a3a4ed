"""Starts the emulator and the reference ZooKeeper on loopback, with the same settings."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from processes import HOST, Process, binary, free_port, java, wait_until
from zookeeper.connection import Connection

NEVER_MS = 3_600_000
"""A tick or sweep interval that no test lasts."""

QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
"""Trades a JVM's peak speed for its start-up. The benchmark does without."""


@dataclass
class Server:
    process: Process
    port: int

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def serving(self) -> bool:
        try:
            with closing(Connection(self.port)) as connection:
                connection.socket.sendall(b"srvr")
                # Not to the end: while it starts, ZooKeeper can fail to close the connection.
                return connection.socket.recv(64).startswith(b"Zookeeper version")
        except OSError:
            return False


class HookError(Exception):
    """The emulator refused a control command."""


class Emulator(Server):
    def hook(self, command: str) -> list[str]:
        """Runs a control command, and returns the lines before its `ok`."""
        self.process.write_line(command)
        lines = []
        while (line := self.process.read_line()) != "ok":
            if line.startswith("error: "):
                raise HookError(f"{command}: {line}")
            lines.append(line)
        return lines


@contextmanager
def emulator(*, tick_ms: int = 2000, sweep_ms: int = NEVER_MS) -> Iterator[Emulator]:
    options = f"--port 0 --tick-ms {tick_ms} --sweep-ms {sweep_ms} --control".split()
    with Process([binary("zk-emulator"), *options]) as process:
        greeting, _, port = process.read_line().rpartition(":")
        assert greeting == f"listening on {HOST}"
        yield Emulator(process, int(port))


@contextmanager
def reference(
    *, tick_ms: int = 2000, sweep_ms: int = NEVER_MS, jvm: Sequence[str] = QUICK_JVM
) -> Iterator[Server]:
    """A standalone Apache ZooKeeper that has seen no session, so its zxid is still 0."""
    with tempfile.TemporaryDirectory() as directory:
        port = free_port()
        settings = {
            "dataDir": directory,
            "clientPortAddress": HOST,
            "clientPort": port,
            "tickTime": tick_ms,
            "maxClientCnxns": 0,
            "forceSync": "no",
            "extendedTypesEnabled": "true",
            "4lw.commands.whitelist": "*",
            "admin.enableServer": "false",
        }
        config = Path(directory, "zoo.cfg")
        config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        options = [*jvm, "-Dlog.level=ERROR", f"-Dznode.container.checkIntervalMs={sweep_ms}"]
        command = java("zookeeper", "org.apache.zookeeper.server.ZooKeeperServerMain", options)
        with Process([*command, str(config)]) as process:
            server = Server(process, port)
            wait_until("ZooKeeper serves", lambda: not process.running() or server.serving())
            assert process.running(), "ZooKeeper exited while starting"
            yield server
