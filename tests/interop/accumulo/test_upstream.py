"""Accumulo's own integration tests, from the jar `accumulo-test`. Every one has to pass."""

import subprocess
import zipfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from accumulo.servers import INSTANCE, JVM, PASSWORD, Cluster, under_test, write_properties
from processes import PATIENCE, TARGET

BUILT = TARGET / "interop/accumulo"

SHARES = [
    {"ConditionalWriterIT": 18, "NewTableConfigurationIT": 14, "ScanServer_NoServersIT": 4},
    {
        "AddSplitIT": 1,
        "ClientSideIteratorIT": 3,
        "CombinerIT": 1,
        "CredentialsIT": 2,
        "DeleteFailIT": 1,
        "FindMaxIT": 1,
        "IsolationAndDeepCopyIT": 1,
        "IteratorEnvIT": 1,
        "KeyValueEqualityIT": 1,
        "LocatorIT": 1,
        "LogicalTimeIT": 1,
        "MultiTableBatchWriterIT": 6,
        "OrIteratorIT": 6,
        "ScanIteratorIT": 4,
        "ScanRangeIT": 1,
        "ServerSideErrorIT": 1,
        "UsersIT": 1,
        "VisibilityIT": 1,
        "YieldScannersIT": 3,
    },
    {
        "AccumuloClientIT": 4,
        "BinaryIT": 2,
        "ConstraintIT": 1,
        "CreateAndUseIT": 3,
        "CreateInitialSplitsIT": 7,
        "DeleteRowsIT": 2,
        "RowDeleteIT": 1,
    },
]
"""How many tests each class has. A share runs in one JVM, on a cluster of its own."""

Share = dict[str, dict[str, str | None]]
"""Each test's failure, by its class and its name."""


def unsealed_jar(directory: Path) -> Path:
    """A copy of the tests' jar without its manifest, so that one of its classes can be replaced."""
    copy = directory / "accumulo-test.jar"
    (original,) = (BUILT / "jars").glob("accumulo-test-*.jar")
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(copy, "w") as target:
        for name in set(source.namelist()) - {"META-INF/MANIFEST.MF"}:
            target.writestr(name, source.read(name))
    return copy


def configure(directory: Path, cluster: Cluster) -> list[str]:
    """The JVM's options for the harness's standalone mode. No address is left to its default."""
    server = {
        "instance.zookeeper.host": cluster.zookeeper,
        "instance.volumes": (directory / "volume").as_uri(),
    }
    write_properties(directory / "accumulo.properties", server)
    standalone = {
        "zookeepers": cluster.zookeeper,
        "instance.name": INSTANCE,
        "admin.principal": "root",
        "admin.password": PASSWORD,
        **dict.fromkeys(["tmpdir", "home", "server.conf", "client.conf", "hadoop.conf"], directory),
        **{f"{what}.{n}": f"user{n}" for what in ["users", "passwords"] for n in range(3)},
    }
    harness = {
        "accumulo.it.cluster.type": "STANDALONE",
        "accumulo.it.cluster.clientconf": cluster.client_file,
        **{f"accumulo.it.cluster.standalone.{name}": it for name, it in standalone.items()},
    }
    return [
        f"-Daccumulo.it.properties={write_properties(directory / 'it.properties', harness)}",
        f"-Daccumulo.client={cluster.client_file}",
    ]


def run(jar: Path, names: list[str]) -> Share:
    """Runs classes one after the other."""
    directory = jar.with_name(names[0])
    directory.mkdir()
    with zipfile.ZipFile(jar) as classes:
        paths = [Path(path) for path in classes.namelist() if Path(path).stem in names]
    arguments = [
        *("-cp", f"{BUILT}/classes:{jar}:{BUILT}/jars/*"),
        *("org.junit.platform.console.ConsoleLauncher", "execute", f"--reports-dir={directory}"),
        *(f"--select-class={'.'.join(path.with_suffix('').parts)}" for path in paths),
    ]
    with under_test() as cluster, (directory / "log").open("w") as log:
        command = ["java", *JVM, *configure(directory, cluster), *arguments]
        subprocess.run(command, cwd=directory, stdout=log, stderr=log, timeout=10 * PATIENCE)
    outcomes: Share = {name: {} for name in names}
    for case in ElementTree.parse(directory / "TEST-junit-jupiter.xml").iter("testcase"):
        if case.find("skipped") is None:
            tests = outcomes[case.attrib["classname"].rpartition(".")[2]]
            tests[case.attrib["name"]] = case.findtext("failure") or case.findtext("error")
    return outcomes


@pytest.fixture(scope="module")
def runs(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, Future[Share]]]:
    """Starts all the shares at once, since they sleep more than they work."""
    jar = unsealed_jar(tmp_path_factory.mktemp("upstream"))
    with ThreadPoolExecutor(len(SHARES)) as pool:
        started = [(share, pool.submit(run, jar, list(share))) for share in SHARES]
        yield {name: future for share, future in started for name in share}


@pytest.mark.parametrize(("name", "count"), [it for share in SHARES for it in share.items()])
def test_every_test_passes(name: str, count: int, runs: dict[str, Future[Share]]) -> None:
    outcomes = runs[name].result()[name]
    failures = [f"{test} failed: {failure:.1500}" for test, failure in outcomes.items() if failure]
    assert not failures, "\n".join(failures)
    assert len(outcomes) == count
