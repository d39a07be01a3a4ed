"""Seeded histories give the same transcript on minicluster as on Accumulo."""

import os
import subprocess
from pathlib import Path

import pytest

from accumulo.servers import JVM, Cluster, minicluster, reference
from processes import PATIENCE, java

SEEDS = os.environ.get("SEEDS", "0 1 2 3 4 5 6 7").split()
STEPS = 200


def transcripts(cluster: Cluster, directory: Path) -> list[list[str]]:
    directory.mkdir()
    arguments = [str(cluster.client_file), str(directory), str(STEPS), *SEEDS]
    command = [*java("accumulo", "Histories", JVM), *arguments]
    subprocess.check_call(command, timeout=PATIENCE * (10 + len(SEEDS)))
    return [(directory / seed).read_text(encoding="utf-8").splitlines() for seed in SEEDS]


@pytest.mark.timeout(0)
def test_each_step_has_the_same_outcome_as_in_accumulo(tmp_path: Path) -> None:
    # Files change only when a history says so.
    with minicluster("--compaction-threshold=1000", "--balancing=off") as cluster:
        ours = transcripts(cluster, tmp_path / "ours")
    with reference() as cluster:
        theirs = transcripts(cluster, tmp_path / "theirs")

    differences = []
    for seed, our_lines, their_lines in zip(SEEDS, ours, theirs, strict=True):
        assert len({line.partition(" => ")[2] for line in their_lines}) > STEPS / 10
        if our_lines != their_lines:
            pairs = zip(our_lines, their_lines, strict=False)
            our, their = next(pair for pair in pairs if pair[0] != pair[1])
            differences.append(f"seed {seed}\nours:   {our}\ntheirs: {their}")
    assert not differences, "\n".join([*differences, f"The transcripts are in {tmp_path}"])
