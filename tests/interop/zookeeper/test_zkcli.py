"""ZooKeeper's own shell works against the emulator."""

from collections.abc import Iterator

import pytest

from processes import Process, java
from zookeeper.servers import QUICK_JVM, Emulator


class Shell:
    def __init__(self, process: Process) -> None:
        self.process = process

    def run(self, command: str, *expected: str) -> None:
        self.process.write_line(command)
        self.expect(*expected)

    def expect(self, *texts: str) -> None:
        """Reads until every text has appeared, in any order: events print from another thread."""
        missing = set(texts)
        while missing:
            line = self.process.read_line()
            print(line)
            missing = {text for text in missing if text not in line}


@pytest.fixture
def shell(emulator: Emulator) -> Iterator[Shell]:
    command = java("zookeeper", "org.apache.zookeeper.ZooKeeperMain", QUICK_JVM)
    with Process([*command, "-server", emulator.address], merge_stderr=True) as process:
        shell = Shell(process)
        shell.expect("state:SyncConnected")
        yield shell


def test_commands_print_their_results(shell: Shell) -> None:
    shell.run("create /app hello", "Created /app")
    shell.run("create /app again", "Node already exists: /app")
    shell.run("create -s -e /app/n-", "Created /app/n-0000000000")
    shell.run("create -c /app/box", "Created /app/box")
    shell.run("create -t 60000 /app/ttl", "Created /app/ttl")
    shell.run("ls /app", "[box, n-0000000000, ttl]")
    shell.run("getAllChildrenNumber /app", "3")
    shell.run("getEphemerals /app", "[/app/n-0000000000]")
    shell.run("get -s -w /app", "hello", "cZxid = 0x2", "numChildren = 3")
    shell.run("set /app bye", "type:NodeDataChanged path:/app")
    shell.run("set -v 0 /app stale", "version No is not valid")
    shell.run("sync /app", "Sync is OK")
    shell.run("addWatch -m PERSISTENT_RECURSIVE /app")
    shell.run("create /app/box/deep", "type:NodeCreated path:/app/box/deep")
    shell.run("removewatches /app -a", "type:PersistentWatchRemoved")
    shell.run("addauth digest ann:secret")
    shell.run("whoami", "digest: ann", "ip: 127.0.0.1")
    shell.run("setAcl /app/ttl auth::ra")
    shell.run("getAcl /app/ttl", "'digest,'ann:", ": ra")
    shell.run("set /app/ttl denied", "Insufficient permission")
    shell.run("deleteall /app")
    shell.run("ls /", "[zookeeper]")
    shell.run("quit")
    assert shell.process.wait() == 0


def test_watches_outlive_a_disconnect_but_nodes_not_an_expiry(
    emulator: Emulator, shell: Shell
) -> None:
    shell.run("create -e /mine", "Created /mine")
    shell.run("stat -w /mine", "dataVersion = 0")
    [session] = (line.split()[0] for line in emulator.hook("sessions"))
    emulator.hook(f"disconnect {session}")
    shell.expect("state:Disconnected", "state:SyncConnected")
    shell.run("set /mine changed", "type:NodeDataChanged path:/mine")

    emulator.hook(f"expire {session}")
    shell.expect("state:Expired")
    shell.run(f"connect {emulator.address}", "state:SyncConnected")
    shell.run("ls /", "[zookeeper]")
