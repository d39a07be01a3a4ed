"""HBase's own client tests, from its `tests` jar, run on the drop-in `HBaseTestingUtility`.

Each has to pass, unless `upstream/missing.toml` lists it. Then it has to fail for the reason given.
"""

import subprocess
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest

from hbase.servers import JVM
from kits.hbase_tests import CLASSES, Runs, drop_in, launcher, listed_for, read_runs
from processes import PATIENCE


def run_class(name: str, directory: Path, class_path: list[Path]) -> Runs:
    command = ["java", *JVM, *launcher(name, class_path)]
    with (directory / f"{name}.log").open("w") as log:
        subprocess.run(command, cwd=directory, stdout=log, stderr=log, timeout=10 * PATIENCE)
    return read_runs(name, directory)


@pytest.fixture(scope="module")
def runs(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, Future[Runs]]]:
    """Starts all the classes, a few at a time, since they sleep more than they work."""
    directory = tmp_path_factory.mktemp("upstream")
    with drop_in(directory) as class_path, ThreadPoolExecutor(3) as pool:
        yield {name: pool.submit(run_class, name, directory, class_path) for name in CLASSES}


@pytest.mark.parametrize("name", CLASSES)
def test_each_passes_or_needs_what_is_listed(name: str, runs: dict[str, Future[Runs]]) -> None:
    listed, outcomes, surprises = listed_for(name), runs[name].result(), []
    assert outcomes
    for method, failure in outcomes:
        expected = listed.get(method, listed.get("all"))
        if expected is None and failure:
            surprises.append(f"{method} failed: {failure:.1500}")
        elif expected and expected["says"] not in (failure or ""):
            outcome = failure or "it passed"
            surprises.append(f"{method} should need {expected['needs']}, but: {outcome:.1500}")
    assert not surprises, "\n".join(dict.fromkeys(surprises))
    assert set(listed) - {"all"} <= {method for method, _ in outcomes}
    print(f"{name}: {sum(not failure for _, failure in outcomes)} of {len(outcomes)} runs passed")
