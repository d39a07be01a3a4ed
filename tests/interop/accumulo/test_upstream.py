"""Accumulo's own integration tests, from the jar `accumulo-test`. Every one has to pass."""

import os
import subprocess
import zipfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

from accumulo.servers import INSTANCE, JVM, PASSWORD, Cluster, write_properties
from processes import PATIENCE, TARGET

BUILT = TARGET / "interop/accumulo"

CLASSES = {
    "ConditionalWriterIT": 0,
    "NewTableConfigurationIT": 0,
}
"""How many tests each has. Those that take longest come first."""
if os.environ.get("ITS"):
    CLASSES = dict.fromkeys(os.environ["ITS"].split(), 0)

Outcomes = dict[str, str | None]
"""Each test's failure, by its name."""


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


def run(jar: Path, names: list[str], options: list[str]) -> dict[str, Outcomes]:
    """Runs classes in one JVM, one after the other."""
    reports = jar.with_name(names[0])
    with zipfile.ZipFile(jar) as classes:
        paths = [Path(path) for path in classes.namelist() if Path(path).stem in names]
    command = [
        *("java", *JVM, *options, "-cp", f"{BUILT}/classes:{jar}:{BUILT}/jars/*"),
        *("org.junit.platform.console.ConsoleLauncher", "execute", f"--reports-dir={reports}"),
        *(f"--select-class={'.'.join(path.with_suffix('').parts)}" for path in paths),
    ]
    with reports.with_suffix(".log").open("w") as log:
        subprocess.run(command, cwd=jar.parent, stdout=log, stderr=log, timeout=10 * PATIENCE)
    outcomes: dict[str, Outcomes] = {name: {} for name in names}
    for case in ElementTree.parse(reports / "TEST-junit-jupiter.xml").iter("testcase"):
        if case.find("skipped") is None:
            tests = outcomes[case.attrib["classname"].rpartition(".")[2]]
            tests[case.attrib["name"]] = case.findtext("failure") or case.findtext("error")
    return outcomes


@pytest.fixture(scope="module")
def runs(
    cluster: Cluster, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[dict[str, Future[dict[str, Outcomes]]]]:
    """Starts all the classes, in a few JVMs, since they sleep more than they work."""
    directory = tmp_path_factory.mktemp("upstream")
    jar, options = unsealed_jar(directory), configure(directory, cluster)
    shares = [[name] for name in CLASSES]
    with ThreadPoolExecutor(3) as pool:
        started = [(names, pool.submit(run, jar, names, options)) for names in shares]
        yield {name: future for names, future in started for name in names}


@pytest.mark.parametrize("name", CLASSES)
def test_every_test_passes(name: str, runs: dict[str, Future[dict[str, Outcomes]]]) -> None:
    outcomes = runs[name].result()[name]
    failures = [f"{test} failed: {failure:.1500}" for test, failure in outcomes.items() if failure]
    assert not failures, "\n".join(failures)
    print(name, len(outcomes))
