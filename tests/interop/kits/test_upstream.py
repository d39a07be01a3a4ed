"""HBase's own client tests, from its `tests` jar, run on the drop-in `HBaseTestingUtility`.

Each has to pass, unless `upstream/missing.toml` lists it. Then it has to fail for the reason given.
"""

import re
import socket
import subprocess
import tomllib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hbase.servers import JVM
from processes import HOST, PATIENCE, TARGET, kit_jars

JARS = sorted((TARGET / "interop/kits/upstream/jars").glob("*.jar"))
CLASSES = [
    "client.TestFromClientSide4",  # It takes longest.
    "client.TestCheckAndMutate",
    "client.TestFromClientSide",
    "client.TestFromClientSide3",
    "client.TestFromClientSide5",
    "client.TestFromClientSideNoCodec",
    "client.TestFromClientSideScanExcpetion",
    "client.TestFromClientSideScanExcpetionWithCoprocessor",
    "client.TestFromClientSideWithCoprocessor",
    "client.TestFromClientSideWithCoprocessor4",
    "client.TestFromClientSideWithCoprocessor5",
    "client.TestIncrementsFromClientSide",
    "client.TestScannersFromClientSide",
    "TestPartialResultsFromClientSide",
]
MISSING = tomllib.loads(Path(__file__).with_name("upstream").joinpath("missing.toml").read_text())


Runs = list[tuple[str, str | None]]
"""For each run of a test, its method's name and its failure."""


def write_site(directory: Path, port: int) -> None:
    """Turns every default address into a port that is ours."""
    properties = {
        "hbase.zookeeper.quorum": HOST,
        "hbase.zookeeper.property.clientPort": port,
        "hbase.masters": f"{HOST}:{port}",
        "hbase.master.hostname": HOST,
        "hbase.master.port": port,
        "hbase.regionserver.port": port,
        # One test polls this many seconds for a split that is done before it first looks.
        "hbase.test.retries": 1,
    }
    entries = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in properties.items()
    )
    (directory / "hbase-site.xml").write_text(f"<configuration>{entries}</configuration>")


def run_class(name: str, directory: Path) -> Runs:
    # The drop-in has to come before the tests jars, which have HBase's own utility.
    tests = [jar for jar in JARS if jar.stem.endswith("-tests")]
    class_path = [directory, *(jar for jar in JARS if jar not in tests), *kit_jars(), *tests]
    full_name = f"org.apache.hadoop.hbase.{name}"
    # Where the cluster is refused, each further test would only wait for it in vain.
    only = listed_for(name).get("all", {}).get("run")
    command = [
        *("java", *JVM, "-cp", ":".join(map(str, class_path))),
        *("org.junit.platform.console.ConsoleLauncher", "execute", f"--reports-dir={name}"),
        f"--select-method={full_name}#{only}" if only else f"--select-class={full_name}",
    ]
    with (directory / f"{name}.log").open("w") as log:
        subprocess.run(command, cwd=directory, stdout=log, stderr=log, timeout=10 * PATIENCE)
    return [
        (
            re.split(r"\W", case.attrib["name"])[0],
            case.findtext("failure") or case.findtext("error"),
        )
        for report in (directory / name).glob("*.xml")
        for case in ElementTree.parse(report).iter("testcase")
        if case.find("skipped") is None
    ]


def listed_for(name: str) -> dict[str, dict[str, str]]:
    return dict(MISSING.get(name.rpartition(".")[2], {}))


@pytest.fixture(scope="module")
def runs(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, Future[Runs]]]:
    """Starts all the classes, a few at a time, since they sleep more than they work."""
    directory = tmp_path_factory.mktemp("upstream")
    with socket.socket() as closed, ThreadPoolExecutor(3) as pool:
        closed.bind((HOST, 0))
        write_site(directory, closed.getsockname()[1])
        yield {name: pool.submit(run_class, name, directory) for name in CLASSES}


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
