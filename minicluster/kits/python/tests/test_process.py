"""Starting the binary, and being rid of it."""

import gc
import os
import signal
import socket
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest

from minicluster import Cluster, MiniclusterError


def wait_until_closed(address: tuple[str, int]) -> None:
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(address):
                return
        time.sleep(0.01)
    pytest.fail(f"{address} is still open")


def test_options_become_flags(tmp_path: Path) -> None:
    with Cluster(
        servers=1,
        scanner_lease=0.5,
        dir=tmp_path,
        balancing=False,
        in_memory=False,
        session_timeout=timedelta(seconds=3),
        hbase_property={"hbase.table.sanity.checks": False, "hbase.server.keyvalue.maxsize": 9},
    ) as cluster:
        nodes = [node.id for node in cluster.status().nodes]
        assert [node for node in nodes if node.startswith("t")] == ["tserver-0", "thrift-0"]
        assert {session.timeout_ms for session in cluster.zookeeper_sessions()} == {3000}
    assert list(tmp_path.iterdir())
    with pytest.raises(MiniclusterError, match="has been closed"):
        cluster.settle()


def test_a_misspelt_option_is_refused_by_name() -> None:
    with pytest.raises(MiniclusterError, match="--severs") as refusal:
        Cluster(severs=1)
    assert refusal.value.kind == "InvalidInput"


def test_a_binary_of_another_version_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("MINICLUSTER_BIN", sys.executable)
    with pytest.raises(MiniclusterError, match=r"is 'Python .*this kit needs 'minicluster "):
        Cluster()


def test_a_cluster_that_is_collected_stops() -> None:
    address = Cluster().thrift
    gc.collect()
    wait_until_closed(address)


FORKING = """
import os, sys, minicluster
cluster = minicluster.Cluster()
if os.fork() == 0:
    sys.exit()
os.wait()
cluster.settle()
if os.fork() != 0:
    print(cluster.thrift[1], flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_it_outlives_one_fork_and_ends_with_its_killed_interpreter_while_another_lives() -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", FORKING], stdin=pipe, stdout=pipe) as interpreter:
        assert interpreter.stdout
        address = ("127.0.0.1", int(interpreter.stdout.readline()))
        socket.create_connection(address).close()
        interpreter.send_signal(signal.SIGKILL)
        wait_until_closed(address)
