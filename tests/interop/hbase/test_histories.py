"""Seeded histories give the same transcript on minicluster as on HBase."""

import os
import subprocess
from pathlib import Path

import pytest

from hbase.servers import JVM, Minicluster
from processes import PATIENCE, java

SEEDS = os.environ.get("SEEDS", "0 1 2 3 4 5 6 7").split()
STEPS = 200


def transcripts(zookeeper: str, directory: Path) -> list[list[str]]:
    directory.mkdir()
    command = java("hbase/reference", "Histories", [*JVM, f"-Dzookeeper={zookeeper}"])
    arguments = [str(directory), str(STEPS), *SEEDS]
    subprocess.check_call(command + arguments, timeout=PATIENCE * (1 + len(SEEDS)))
    return [(directory / seed).read_text(encoding="utf-8").splitlines() for seed in SEEDS]


@pytest.mark.timeout(0)
def test_each_step_has_the_same_outcome_as_in_hbase(real_hbase: str, tmp_path: Path) -> None:
    # Files change only when a history says so.
    with Minicluster("--compaction-threshold=1000") as cluster:
        ours = transcripts(cluster.zookeeper, tmp_path / "ours")
    theirs = transcripts(real_hbase, tmp_path / "theirs")

    differences = []
    for seed, our_lines, their_lines in zip(SEEDS, ours, theirs, strict=True):
        assert len({line.partition(" => ")[2] for line in their_lines}) > STEPS / 10
        if our_lines != their_lines:
            pairs = zip(our_lines, their_lines, strict=False)
            our, their = next(pair for pair in pairs if pair[0] != pair[1])
            differences.append(f"seed {seed}\nours:   {our}\ntheirs: {their}")
    assert not differences, "\n".join([*differences, f"The transcripts are in {tmp_path}"])
