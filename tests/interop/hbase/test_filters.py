"""Filters and comparators, through the Java client."""

import os
import subprocess

import pytest

from hbase.junit import run_junit
from hbase.servers import JVM, Minicluster
from processes import PATIENCE, java

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0 1 2 3").split()]
READS = 2000


def test_each_filter_and_comparator_gives_the_expected_cells(zookeeper: str) -> None:
    run_junit("Filters", "FiltersComparators", zookeeper=zookeeper)


@pytest.mark.usefixtures("only_minicluster")
def test_what_hbase_gets_wrong_is_answered_and_what_is_missing_is_refused(zookeeper: str) -> None:
    run_junit("FiltersDifferences", zookeeper=zookeeper)


def transcript(zookeeper: str, seed: int) -> list[str]:
    command = java("hbase", "FiltersTranscript", [*JVM, f"-Dzookeeper={zookeeper}"])
    arguments = [str(seed), str(READS)]
    output = subprocess.check_output(command + arguments, encoding="utf-8", timeout=10 * PATIENCE)
    return output.splitlines()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_filter_trees_give_the_same_cells_as_in_hbase(real_hbase: str, seed: int) -> None:
    with Minicluster() as cluster:
        ours = transcript(cluster.zookeeper, seed)
    theirs = transcript(real_hbase, seed)
    assert len(theirs) == READS

    # A list fails in HBase if one member has a hint and a later one has none.
    pairs = [
        (our, their)
        for our, their in zip(ours, theirs, strict=True)
        if not their.endswith("NullPointerException")
    ]
    different = [f"ours:   {our}\ntheirs: {their}" for our, their in pairs if our != their]
    assert not different, f"{len(different)} differ, the shortest:\n{min(different, key=len)}"
    assert len(pairs) > 0.98 * READS
    assert len({their.partition(" => ")[2] for _, their in pairs}) > READS / 5
