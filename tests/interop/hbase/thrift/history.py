"""A seeded history of calls to a Thrift gateway, and its transcript."""

import re
import time
from collections.abc import Callable
from random import Random
from typing import Any

from thriftpy2.thrift import TApplicationException, TPayload

from hbase.thrift import filters
from hbase.thrift.filters import FAMILIES, QUALIFIERS, ROWS, TIMES, VALUES
from hbase.thrift.gateways import service

YEAR_2001_MS = 10**12


def shown(value: Any) -> Any:
    """A reply, without what differs between two clusters: their clocks and their regions' names."""
    if isinstance(value, service().TRegionInfo):
        return (
            value.startKey,
            value.endKey,
            value.version,
            value.name.split(b",")[0],
            value.port > 0,
        )
    if isinstance(value, service().TCell) and value.timestamp > YEAR_2001_MS:
        return value.value, "now"
    if isinstance(value, TPayload):
        return [shown(field) for field in vars(value).values()]
    if isinstance(value, dict):
        return [(key, shown(each)) for key, each in value.items()]
    return [shown(each) for each in value] if isinstance(value, list) else value


def outcome(call: Callable[..., Any], *arguments: Any) -> str:
    try:
        return repr(shown(call(*arguments)))
    except TApplicationException as failure:
        return f"application exception {failure.type}"
    except service().IOError as failure:
        if re.search(b"IncompatibleFilter|both a batch and a filter", failure.message):
            return "IOError, which HBase gives only when its retries have run out"
        # Applications look for these in the message, which on HBase is a stack trace.
        causes = rb"(TableNot\w+|NoSuchColumnFamily|NamespaceNotFound)Exception"
        named = sorted(set(re.findall(causes, failure.message)))
        return f"IOError {failure.message.partition(b':')[0]!r} {named} {failure.canRetry}"
    except (service().IllegalArgument, service().AlreadyExists) as failure:
        return type(failure).__name__


class History:
    def __init__(self, client: Any, seed: int, table: bytes) -> None:
        self.client, self.dice, self.table, self.types = client, Random(seed), table, service()
        self.transcript: list[str] = []
        # In HBase, a filter that seeks past an empty qualifier can miss the delete of its family.
        self.deletes_families = seed % 3 != 0
        self.qualifiers = [name for name in QUALIFIERS if name or not self.deletes_families]

    def run(self, steps: int) -> list[str]:
        versions = zip(FAMILIES, (1, 3), strict=True)
        families = [self.types.ColumnDescriptor(name + b":", count) for name, count in versions]
        self.call("createTable", self.table, families)
        kinds = [self.mutate] * 8 + [self.scan] * 8 + [self.get] * 4
        kinds += [self.delete, self.count, self.append, self.check_and_put]
        for _ in range(steps):
            # A delete hides a put of the same millisecond.
            time.sleep(0.002)
            self.dice.choice(kinds)()
        return self.transcript

    def call(self, method: str, *arguments: Any) -> None:
        result = outcome(getattr(self.client, method), *arguments)
        self.transcript.append(f"{method}{arguments} => {result}")

    def variant(self, method: str, before: list[Any], after: list[Any]) -> None:
        """Calls the method, or the one that takes a timestamp between those arguments."""
        if self.dice.random() < 0.6:
            self.call(method + "Ts", *before, self.time(), *after)
        else:
            self.call(method, *before, *after)

    def usually(self, usual: list[Any], mistakes: list[Any]) -> Any:
        return self.dice.choice(usual if self.dice.random() < 0.98 else mistakes)

    def name(self) -> bytes:
        return bytes(self.usually([self.table, b"default:" + self.table], [b"missing", b"a b"]))

    def row(self) -> bytes:
        return bytes(self.usually(ROWS, [b""]))

    def time(self) -> int:
        return int(self.usually(list(TIMES), [-1, 0]))

    def column(self, whole: float = 0.01) -> bytes:
        family = bytes(self.usually(FAMILIES, [b"missing"]))
        return (
            family
            if self.dice.random() < whole
            else family + b":" + self.dice.choice(self.qualifiers)
        )

    def columns(self) -> list[bytes] | None:
        return self.dice.choice([None, [self.column(0.5) for _ in range(self.dice.randrange(4))]])

    def mutations(self, deletes: float) -> list[Any]:
        def one() -> Any:
            if self.dice.random() < deletes:
                return self.types.Mutation(True, self.column(0.2 * self.deletes_families))
            return self.types.Mutation(False, self.column(), self.dice.choice([*VALUES, None]))

        return [one() for _ in range(self.dice.randrange(5))]

    def mutate(self) -> None:
        match self.dice.randrange(4):
            case 0:
                self.call(
                    "mutateRowTs", self.name(), self.row(), self.mutations(0.1), self.time(), {}
                )
            case 1:
                # Its deletes would race with its puts for the millisecond.
                self.call("mutateRow", self.name(), self.row(), self.mutations(0), None)
            case _:
                rows = range(self.dice.randrange(4))
                batch = [self.types.BatchMutation(self.row(), self.mutations(0.1)) for _ in rows]
                self.variant("mutateRows", [self.name(), batch], [{b"own": b"attribute"}])

    def delete(self) -> None:
        whole = 0.3 * self.deletes_families
        if self.dice.random() < whole:
            self.variant("deleteAllRow", [self.name(), self.row()], [{}])
        else:
            self.variant("deleteAll", [self.name(), self.row(), self.column(whole)], [{}])

    def count(self) -> None:
        def fields() -> list[Any]:
            column = self.usually(
                [b"f:count", b"g:count"], [self.column(0 if self.deletes_families else 0.5)]
            )
            return [self.name(), self.row(), column, self.dice.choice([0, 1, -7, 2**63 - 1])]

        self.call("atomicIncrement", *fields())
        self.call("increment", self.types.TIncrement(*fields()))
        self.call("incrementRows", [self.types.TIncrement(*fields()) for _ in range(2)])

    def append(self) -> None:
        columns = sorted({self.column() for _ in range(self.usually([1, 2], [0]))})
        values = self.dice.choices(VALUES, k=len(columns) + self.usually([0], [1]))
        self.call("append", self.types.TAppend(self.name(), self.row(), columns, values))

    def check_and_put(self) -> None:
        put = self.types.Mutation(self.usually([False], [True]), self.column(), b"won")
        expected = self.dice.choice([*VALUES, None, None])
        self.call("checkAndPut", self.name(), self.row(), self.column(), expected, put, {})

    def get(self) -> None:
        rows = [self.row() for _ in range(self.dice.randrange(4))]
        name, row, versions = self.name(), self.row(), self.usually([1, 2, 9], [0])
        match self.dice.randrange(6):
            case 0:
                self.call("get", name, row, self.column(0.3), {})
            case 1:
                self.variant("getVer", [name, row, self.column(0.3)], [versions, {}])
            case 2:
                self.variant("getRow", [name, row], [{}])
            case 3:
                self.variant("getRows", [name, rows], [{}])
            case 4:
                self.variant("getRowWithColumns", [name, row, self.columns()], [{}])
            case _:
                self.variant("getRowsWithColumns", [name, rows, self.columns()], [{}])

    def scan(self) -> None:
        dice, name, columns = self.dice, self.name(), self.columns()
        start, stop = (dice.choice([b""] * 8 + ROWS) for _ in range(2))

        def sometimes(chance: float, value: Any) -> Any:
            return value if dice.random() < chance else None

        scan = self.types.TScan(
            startRow=sometimes(0.5, start),
            stopRow=sometimes(0.5, stop),
            timestamp=sometimes(0.2, self.time()),
            columns=sometimes(0.4, columns),
            caching=sometimes(0.5, dice.randrange(4)),
            filterString=sometimes(0.8, filters.text(dice)),
            batchSize=sometimes(0.1, dice.randrange(4)),
            sortColumns=dice.choice([None, False, True]),
            reversed=sometimes(0.2, True),
        )
        # These are among the differences that docs/hbase.md lists.
        if re.search(rb"OR|ColumnValue|\xff", scan.filterString or b""):
            scan.reversed = None
        if (
            re.search(rb"Pagination|ColumnCount|Dependent", scan.filterString or b"")
            and b"" in self.qualifiers
        ):
            scan.filterString = None
        calls: list[tuple[str, list[Any]]] = [("scannerOpenWithScan", [scan])] * 20
        calls += [
            ("scannerOpen", [start, columns]),
            ("scannerOpenTs", [start, columns, self.time()]),
            ("scannerOpenWithPrefix", [start, columns]),
            ("scannerOpenWithStop", [start, stop, columns]),
            ("scannerOpenWithStopTs", [start, stop, columns, self.time()]),
        ]
        (method, arguments), size = dice.choice(calls), dice.randrange(1, 5)

        def read_all() -> list[Any]:
            scanner = getattr(self.client, method)(name, *arguments, {})
            batches = [self.client.scannerGet(scanner)]
            while batches[-1]:
                batches.append(self.client.scannerGetList(scanner, size))
            self.client.scannerClose(scanner)
            return [batches, outcome(self.client.scannerGet, scanner)]

        self.transcript.append(f"{method}{(name, *arguments)} => {outcome(read_all)}")
