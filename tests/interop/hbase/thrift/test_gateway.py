"""minicluster's Thrift gateway gives the same answers as HBase's own."""

import os
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import pytest
from thriftpy2.thrift import TApplicationException
from thriftpy2.transport import TTransportException

from hbase.thrift import gateways
from hbase.thrift.gateways import Gateway, Settings, service
from hbase.thrift.history import History, outcome

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0 1 2 3").split()]
STEPS = 500


@pytest.fixture(
    scope="module",
    params=[Settings(False, False), Settings(True, True)],
    ids=["binary-buffered", "compact-framed"],
)
def both(request: pytest.FixtureRequest, real_hbase: str) -> Iterator[tuple[Gateway, Gateway]]:
    with gateways.ours(request.param) as ours, gateways.theirs(real_hbase, request.param) as theirs:
        yield ours, theirs


def compare(
    both: tuple[Gateway, Gateway], work: Callable[[Any, bytes], list[str]], name: str
) -> None:
    """Has `work` make a transcript on each gateway, with a table's name that is still free."""
    table = f"thrift_{name}_{both[0].settings.is_compact}".encode()
    transcripts = []
    for gateway in both:
        with gateway.connect() as client:
            transcripts.append(work(client, table))
    differences = [f"ours:   {a}\ntheirs: {b}" for a, b in zip(*transcripts, strict=True) if a != b]
    assert not differences, "\n\n".join(differences[:10])
    outcomes = {line.partition(" => ")[2] for line in transcripts[1]}
    assert len(outcomes) > len(transcripts[1]) / 10


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_history(both: tuple[Gateway, Gateway], seed: int) -> None:
    own_seed = 2 * seed + both[0].settings.is_compact
    compare(both, lambda client, table: History(client, own_seed, table).run(STEPS), f"seed{seed}")


def life_of_a_table(client: Any, table: bytes) -> list[str]:
    history, family = History(client, 0, table), service().ColumnDescriptor
    call, put = history.call, [service().Mutation(False, b"f:q", b"v")]

    def look() -> None:
        for method in "isTableEnabled", "getColumnDescriptors", "compact", "majorCompact":
            call(method, table)
        call("mutateRow", table, b"a", put, {})
        call("mutateRows", table, [service().BatchMutation(b"b", put)], {})
        call("getRows", table, [b"a", b"b"], {})
        states = client.getTableNamesWithIsTableEnabled()
        history.transcript.append(f"listed => {table in client.getTableNames(), states.get(table)}")

    for families in [
        [],
        [family(b"")],
        [family(b".f")],
        [family(b"f"), family(b"f:")],
        [family(b"f", maxVersions=0)],
        [family(b"f", compression="zip")],
        [family(b"f", bloomFilterType="row")],
    ]:
        call("createTable", table, families)
    for name in b"a b", b"nowhere:t":
        call("createTable", name, [family(b"f")])
    call("getTableRegions", table)
    call("deleteTable", table)
    look()

    tuned = family(b"\xe9:", 7, "gz", True, "ROWCOL", 1, 2, True, 600)
    for _ in range(2):
        call("createTable", table, [family(b"f", timeToLive=-1), tuned])
    call("getTableRegions", table)
    [region] = client.getTableRegions(table)
    for name in region.name, region.name[-33:-1], region.name + b"x":
        history.transcript.append(f"compact a region => {outcome(client.compact, name)}")
    for method in "enableTable", "deleteTable", "disableTable", "disableTable", "enableTable":
        call(method, table)
        look()
    for method in "disableTable", "deleteTable", "enableTable":
        call(method, table)
    look()
    call("getThriftServerType")
    return history.transcript


def test_the_life_of_a_table(both: tuple[Gateway, Gateway]) -> None:
    compare(both, life_of_a_table, "life")


def interrupted_scan(client: Any, table: bytes) -> list[str]:
    history = History(client, 0, table)
    scanner = client.scannerOpenWithScan(table, service().TScan(caching=1), {})

    def read() -> None:
        history.transcript.append(f"read => {outcome(client.scannerGet, scanner)}")

    read()
    history.call("createTable", table, [service().ColumnDescriptor(b"f")])
    put = [service().Mutation(False, b"f:q", b"v")]
    # More rows than the gateway gets at a time.
    rows = [b"%02d" % number for number in range(70)]
    history.call("mutateRows", table, [service().BatchMutation(row, put) for row in rows], {})
    history.call("getRows", table, rows[::-1], {})
    for method in "disableTable", "enableTable":
        read()
        history.call(method, table)
    read()
    read()
    return history.transcript


def test_a_scanner_goes_on_after_a_failure(both: tuple[Gateway, Gateway]) -> None:
    compare(both, interrupted_scan, "interrupted")


def large_cells(client: Any, table: bytes) -> list[str]:
    client.createTable(table, [service().ColumnDescriptor(b"f")])
    transcript = []
    try:
        for size in 1 << 20, 3 << 20, 11 << 20:
            put = [service().Mutation(False, b"f:q", bytes(size))]
            transcript.append(f"{size} => {outcome(client.mutateRow, table, b'a', put, {})}")
    except (TTransportException, ConnectionError):
        transcript.append("too large a frame => the connection closes")
    return transcript


def test_large_cells_and_frames(both: tuple[Gateway, Gateway]) -> None:
    compare(both, large_cells, "large")


@pytest.mark.parametrize("settings", [Settings(*each) for each in product([False, True], repeat=2)])
def test_each_protocol_and_transport_refuses_an_unserved_method_by_name(settings: Settings) -> None:
    with gateways.ours(settings) as gateway, gateway.connect() as client:
        with pytest.raises(TApplicationException) as refusal:
            client.getRegionInfo(b"row")
        assert "Invalid method name: 'getRegionInfo'" in repr(refusal.value.message)
        with pytest.raises(TApplicationException) as refusal:
            client.scannerOpenWithScan(b"t", service().TScan(filterString=b"PageFilter(x)"), {})
        assert "bad filter at position 12: expected a page" in repr(refusal.value.message)
        assert client.getTableNames() == []
