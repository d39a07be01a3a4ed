"""Running HBase's own client tests, from its `tests` jar."""

import re
import socket
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from processes import HOST, TARGET, kit_jars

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


def listed_for(name: str) -> dict[str, dict[str, str]]:
    return dict(MISSING.get(name.rpartition(".")[2], {}))


def write_site(directory: Path, properties: Mapping[str, object]) -> None:
    entries = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in properties.items()
    )
    (directory / "hbase-site.xml").write_text(f"<configuration>{entries}</configuration>")


@contextmanager
def drop_in(directory: Path) -> Iterator[list[Path]]:
    """The class path with the drop-in, on which every default address is a port that is ours."""
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        port = closed.getsockname()[1]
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
        write_site(directory, properties)
        # The drop-in has to come before the tests jars, which have HBase's own utility.
        tests = [jar for jar in JARS if jar.stem.endswith("-tests")]
        yield [directory, *(jar for jar in JARS if jar not in tests), *kit_jars(), *tests]


def launcher(name: str, class_path: Sequence[Path]) -> list[str]:
    """The arguments with which Java runs a class, and reports in its working directory."""
    full_name = f"org.apache.hadoop.hbase.{name}"
    # Where the cluster is refused, each further test would only wait for it in vain.
    only = listed_for(name).get("all", {}).get("run")
    return [
        *("-cp", ":".join(map(str, class_path))),
        *("org.junit.platform.console.ConsoleLauncher", "execute", f"--reports-dir={name}"),
        f"--select-method={full_name}#{only}" if only else f"--select-class={full_name}",
    ]


def read_runs(name: str, directory: Path) -> Runs:
    return [
        (
            re.split(r"\W", case.attrib["name"])[0],
            case.findtext("failure") or case.findtext("error"),
        )
        for report in (directory / name).glob("*.xml")
        for case in ElementTree.parse(report).iter("testcase")
        if case.find("skipped") is None
    ]
