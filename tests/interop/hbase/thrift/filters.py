"""Random texts in the filter language, some of them with a mistake."""

from random import Random

ROWS = [b"a", b"ab", b"b", b"it's", b"m", b"n)", b"z", b"\xff\x00"]
FAMILIES = [b"f", b"g"]
QUALIFIERS = [b"", b"a", b"ab", b"b:c", b"n", b"\xe9"]
VALUES = [b"", b"x", b"X y", b"it's", b"a,b", b"\x00\xff", b"xyz"]
TIMES = range(1, 12)


def quoted(text: bytes) -> bytes:
    return b"'" + text.replace(b"'", b"''") + b"'"


def call(dice: Random) -> bytes:
    def one_of(texts: list[bytes]) -> bytes:
        return quoted(dice.choice(texts))

    def flag() -> bytes:
        return dice.choice([b"true", b"false", b"TRUE"])

    def count() -> bytes:
        return b"%d" % dice.randrange(5)

    def comparison(texts: list[bytes]) -> list[bytes]:
        if dice.random() < 0.6:
            operator = dice.choice([b"<", b"<=", b"=", b"!=", b">=", b">"])
            return [
                operator,
                quoted(dice.choice([b"binary:", b"binaryprefix:"]) + dice.choice(texts)),
            ]
        patterns = [
            b"substring:Y",
            b"substring:a",
            b"regexstring:^[ax]",
            b"regexstringnocase:x.Y|F",
        ]
        return [dice.choice([b"=", b"!="] * 8 + [b"<"]), one_of(patterns)]

    column = [one_of(FAMILIES), one_of(QUALIFIERS)]
    calls = {
        b"ColumnCountGetFilter": [count()],
        b"ColumnPaginationFilter": [count(), count()],
        b"ColumnPrefixFilter": [one_of(QUALIFIERS)],
        b"ColumnRangeFilter": [one_of(QUALIFIERS), flag(), one_of(QUALIFIERS), flag()],
        b"ColumnValueFilter": column + comparison(VALUES),
        b"DependentColumnFilter": [*column, flag(), *comparison(VALUES)][: dice.choice([2, 3, 5])],
        b"FamilyFilter": comparison(FAMILIES),
        b"FirstKeyOnlyFilter": [],
        b"InclusiveStopFilter": [one_of(ROWS)],
        b"KeyOnlyFilter": [flag()][: dice.randrange(2)],
        b"MultipleColumnPrefixFilter": [one_of(QUALIFIERS) for _ in range(dice.randrange(3))],
        b"PageFilter": [count()],
        b"PrefixFilter": [one_of(ROWS)],
        b"QualifierFilter": comparison(QUALIFIERS),
        b"RowFilter": comparison(ROWS),
        b"TimestampsFilter": [b"%d" % time for time in dice.sample(TIMES, dice.randrange(6))],
        b"ValueFilter": comparison(VALUES),
    }
    for name in b"SingleColumnValueFilter", b"SingleColumnValueExcludeFilter":
        calls[name] = column + comparison(VALUES) + dice.choice([[], [flag(), flag()]])
    name, arguments = dice.choice(list(calls.items()))
    return (
        name + dice.choice([b"(", b" ( "]) + dice.choice([b",", b", ", b" "]).join(arguments) + b")"
    )


def expression(dice: Random, depth: int = 0) -> bytes:
    def operand() -> bytes:
        is_group = depth < 2 and dice.random() < 0.25
        inner = b"(" + expression(dice, depth + 1) + b")" if is_group else call(dice)
        return dice.choice([b""] * 10 + [b"SKIP ", b"WHILE "]) + inner

    operators = dice.choices([b" AND ", b" OR "], k=dice.choice([0, 0, 1, 1, 2, 3]))
    return operand() + b"".join(operator + operand() for operator in operators)


def text(dice: Random) -> bytes:
    whole = expression(dice)
    if dice.random() < 0.8:
        return whole
    at = dice.randrange(len(whole))
    if b"regex" in whole:
        # A broken pattern fails on both, but here not until the first read.
        return whole[:at]
    return (
        whole[:at] + dice.choice([b"", b"", b" ", b"\t", b"'", b",", b"x", b"-"]) + whole[at + 1 :]
    )
