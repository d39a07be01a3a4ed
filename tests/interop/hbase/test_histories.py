"""Seeded histories give the same transcript on minicluster as on HBase."""

import os
import subprocess
from pathlib import Path

import pytest

from hbase.servers import JVM, Minicluster
from processes import PATIENCE, java
from transcripts import assert_same_transcripts

SEEDS = os.environ.get("SEEDS", "0 1 2 3 4 5 6 7").split()
STEPS = 200


def record(zookeeper: str, directory: Path) -> None:
    directory.mkdir()
    command = java("hbase/reference", "Histories", [*JVM, f"-Dzookeeper={zookeeper}"])
    arguments = [str(directory), str(STEPS), *SEEDS]
    subprocess.check_call(command + arguments, timeout=PATIENCE * (1 + len(SEEDS)))


@pytest.mark.timeout(0)
def test_each_step_has_the_same_outcome_as_in_hbase(real_hbase: str, tmp_path: Path) -> None:
    # Files change only when a history says so.
    with Minicluster("--compaction-threshold=1000") as cluster:
        record(cluster.zookeeper, tmp_path / "ours")
    record(real_hbase, tmp_path / "theirs")

    assert_same_transcripts(tmp_path, SEEDS, STEPS)
