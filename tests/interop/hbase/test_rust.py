"""The Rust client against Apache HBase. `cargo test` runs the same code against minicluster."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from hbase.servers import Addresses, reference


@pytest.fixture(scope="module")
def hbase() -> Iterator[Addresses]:
    """One of its own, since the tests kill its servers."""
    with reference() as addresses:
        yield addresses


def cargo_test(hbase: Addresses, *arguments: str) -> str:
    """With `--workspace`, so that it finds what the README's test command has built."""
    done = subprocess.run(
        ["cargo", "test", "--workspace", "--locked", *arguments],
        cwd=Path(__file__).parent,
        env={**os.environ, "HBASE_NODE": hbase.master, "HBASE_CONTROL": hbase.control},
        stdout=subprocess.PIPE,
        encoding="utf-8",
        timeout=1200,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_clients_suite(hbase: Addresses) -> None:
    output = cargo_test(hbase, "--test=hbase_client", "--", "--test-threads=1")
    assert "a_scan_misses_and_repeats_no_row ... ok" in output


def test_the_job_queue(hbase: Addresses) -> None:
    assert f"each charged once, on {hbase.master}" in cargo_test(hbase, "--example=job_queue")
