"""HBase's Java client. The checks are JUnit classes in `java/`, and each test here is one JVM."""

import pytest

from hbase.junit import run_junit

DATA = ["Gets", "Deletes", "Counters", "Conditions", "Batches", "Lifetimes", "Scans", "Leases"]
CLIENTS = ["AsyncClient", "Encodings", "Calls"]
ADMIN = ["Tables", "Namespaces", "Regions", "Catalog", "Mistakes"]


def test_the_client_is_answered_as_hbase_answers(zookeeper: str) -> None:
    run_junit(*DATA, *CLIENTS, *ADMIN, zookeeper=zookeeper)


def test_the_balancer_is_switched(zookeeper: str) -> None:
    run_junit("Balancer", zookeeper=zookeeper)


@pytest.mark.usefixtures("only_minicluster")
def test_no_acknowledged_write_is_lost_through_faults() -> None:
    run_junit("Faults")


@pytest.mark.usefixtures("only_minicluster")
def test_tables_are_shared_and_what_is_missing_is_refused() -> None:
    run_junit("SharedTables", "Refusals")


@pytest.mark.usefixtures("only_minicluster")
def test_the_documented_fixture_works() -> None:
    run_junit("Example")
