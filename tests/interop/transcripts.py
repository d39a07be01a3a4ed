"""Comparing what seeded histories have recorded on minicluster and on the real system."""

from collections.abc import Sequence
from pathlib import Path


def assert_same_transcripts(directory: Path, seeds: Sequence[str], steps: int) -> None:
    """`ours/` and `theirs/` in `directory` have a file for each seed, with a line for each step."""
    differences = []
    for seed in seeds:
        our_lines, their_lines = (
            (directory / side / seed).read_text(encoding="utf-8").splitlines()
            for side in ("ours", "theirs")
        )
        assert len({line.partition(" => ")[2] for line in their_lines}) > steps / 10
        if our_lines != their_lines:
            pairs = zip(our_lines, their_lines, strict=False)
            our, their = next(pair for pair in pairs if pair[0] != pair[1])
            differences.append(f"seed {seed}\nours:   {our}\ntheirs: {their}")
    assert not differences, "\n".join([*differences, f"The transcripts are in {directory}"])
