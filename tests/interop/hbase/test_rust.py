"""The Rust client against Apache HBase. `cargo test` runs the same code against minicluster."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from hbase.servers import Addresses, reference

# The first test may have to build everything.
pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def hbase() -> Iterator[Addresses]:
    """One of its own, since the tests kill its servers."""
    with reference() as addresses:
        yield addresses


@pytest.fixture(scope="module")
def programs() -> dict[str, str]:
    """The executables that the README's test command builds, by their targets' names.

    To ask Cargo for fewer targets would have it build their dependencies again, with other options.
    """
    build = ["cargo", "test", "--workspace", "--locked", "--no-run", "--message-format=json"]
    output = subprocess.check_output(build, cwd=Path(__file__).parent)
    built = [each for each in map(json.loads, output.splitlines()) if each.get("executable")]
    return {each["target"]["name"]: each["executable"] for each in built}


def run(hbase: Addresses, *command: str) -> str:
    environment = {**os.environ, "HBASE_NODE": hbase.master, "HBASE_CONTROL": hbase.control}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_clients_suite(programs: dict[str, str], hbase: Addresses) -> None:
    output = run(hbase, programs["hbase_client"], "--test-threads=1")
    assert "a_scan_misses_and_repeats_no_row ... ok" in output


def test_the_job_queue(programs: dict[str, str], hbase: Addresses) -> None:
    assert f"each charged once, on {hbase.master}" in run(hbase, programs["job_queue"])
