"""HBase's Java client. The checks are JUnit classes in `java/`, and each test here is one JVM."""

import os

import pytest

from hbase.junit import run_junit

DATA = ["Gets", "Deletes", "Counters", "Conditions", "Batches", "Lifetimes", "Scans", "Leases"]
CLIENTS = ["AsyncClient", "Encodings", "Calls", "MultiRowMutations"]
ADMIN = ["Tables", "Namespaces", "Regions", "Catalog", "Snapshots", "Mistakes"]


def test_the_client_is_answered_as_hbase_answers(zookeeper: str) -> None:
    run_junit(*DATA, *CLIENTS, *ADMIN, zookeeper=zookeeper)


def test_the_switches_work(zookeeper: str) -> None:
    run_junit("Switches", zookeeper=zookeeper)


def test_hfiles_are_loaded(zookeeper: str) -> None:
    refusals = [] if "HBASE" in os.environ else ["BulkLoadRefusals"]
    run_junit("BulkLoads", *refusals, zookeeper=zookeeper, suite="hbase/reference")


@pytest.mark.usefixtures("only_minicluster")
def test_no_acknowledged_write_is_lost_through_faults() -> None:
    run_junit("Faults")


@pytest.mark.usefixtures("only_minicluster")
def test_tables_are_shared_and_what_is_missing_is_refused() -> None:
    run_junit("SharedTables", "Refusals")
