"""What the sections print: Markdown tables of figures, ratios and verdicts."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


class NotMeasured(Exception):
    """Why something gave no figure. It ends the run, unless `attempt` excuses a peer."""


def attempt(name: str, measure: Callable[[], T]) -> T | None:
    """A peer's figures, or else a paragraph that says why there are none."""
    try:
        return measure()
    except NotMeasured as why:
        print(f"{name}: not measured: {why}\n")
        return None


def figure(value: float | None) -> str:
    """At least three significant digits, down to 1."""
    if value is None:
        return ""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def at_least(times: float, ratio: float) -> list[str]:
    """The cells for a ratio, its target and the verdict."""
    return [f"{figure(ratio)}x", f"at least {times}x", verdict(ratio >= times)]


def at_most(times: float, ratio: float) -> list[str]:
    return [f"{figure(ratio)}x", f"at most {times}x", verdict(ratio <= times)]


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()
