"""Seeded histories give the same transcript on minicluster as on Accumulo."""

import os
import subprocess
from pathlib import Path

import pytest

from accumulo.servers import JVM, Cluster, minicluster, reference
from processes import PATIENCE, java
from transcripts import assert_same_transcripts

SEEDS = os.environ.get("SEEDS", "0 1 2 3 4 5 6 7").split()
STEPS = 200


def record(cluster: Cluster, directory: Path) -> None:
    directory.mkdir()
    arguments = [str(cluster.client_file), str(directory), str(STEPS), *SEEDS]
    command = [*java("accumulo", "Histories", JVM), *arguments]
    subprocess.check_call(command, timeout=PATIENCE * (10 + len(SEEDS)))


@pytest.mark.timeout(0)
def test_each_step_has_the_same_outcome_as_in_accumulo(tmp_path: Path) -> None:
    # Files change only when a history says so.
    with minicluster("--compaction-threshold=1000", "--balancing=off") as cluster:
        record(cluster, tmp_path / "ours")
    with reference() as cluster:
        record(cluster, tmp_path / "theirs")

    assert_same_transcripts(tmp_path, SEEDS, STEPS)
