"""HBase's own test classes, a JVM for each, through the drop-in and on HBase's test cluster."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.group import WORK, stat
from bench.report import NotMeasured, at_least, figure, table
from bench.servers import HBASE, OPENS, require_installed
from kits.hbase_tests import CLASSES, JARS, drop_in, launcher, listed_for, read_runs, write_site
from processes import HOST

ClassPath = Callable[[Path], AbstractContextManager[list[Path]]]


@dataclass(frozen=True)
class Seconds:
    elapsed: float
    jvm_cpu: float
    children_cpu: float


@contextmanager
def own_cluster(directory: Path) -> Iterator[list[Path]]:
    """The class path with HBase's own utility, which chooses free ports."""
    require_installed(HBASE.name)
    addresses = [
        *("zookeeper.quorum", "master.hostname", "unsafe.regionserver.hostname"),
        *("master.ipc.address", "master.info.bindAddress"),
        *("regionserver.ipc.address", "regionserver.info.bindAddress"),
    ]
    write_site(directory, {f"hbase.{name}": HOST for name in addresses})
    junit = [jar for jar in JARS if jar.name.startswith(("junit", "opentest4j", "apiguardian"))]
    annotations = [jar for jar in JARS if jar.name.startswith("hbase-annotations")]
    yield [directory, *junit, *annotations, *sorted((WORK / "hbase/jars").glob("*.jar"))]


def measure(name: str, class_path_in: ClassPath) -> Seconds:
    log = WORK / f"{name}.log"
    with (
        tempfile.TemporaryDirectory() as scratch,
        class_path_in(Path(scratch)) as class_path,
        log.open("w") as output,
    ):
        command, began = ["java", *OPENS, *launcher(name, class_path)], time.perf_counter()
        with subprocess.Popen(command, cwd=scratch, stdout=output, stderr=output) as jvm:
            # Until it is reaped, its own CPU time can be told from that of its children.
            os.waitid(os.P_PID, jvm.pid, os.WEXITED | os.WNOWAIT)
            elapsed, fields = time.perf_counter() - began, stat(Path(f"/proc/{jvm.pid}"))
        runs = read_runs(name, Path(scratch))
    if not runs or any(failure for _, failure in runs):
        raise NotMeasured(f"{name} did not pass; see {log}")
    cpu = [int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15]]
    return Seconds(elapsed, jvm_cpu=sum(cpu[:2]), children_cpu=sum(cpu[2:]))


def main() -> None:
    names, figures = [name for name in CLASSES if not listed_for(name)], []
    for name in names:
        ours, theirs = measure(name, drop_in), measure(name, own_cluster)
        figures.append([theirs.elapsed, ours.elapsed, ours.jvm_cpu, ours.children_cpu])
    total = [sum(column) for column in zip(*figures, strict=True)]
    rows = zip([*names, "In total"], [*figures, total], strict=True)
    table(
        ["Seconds", HBASE.title, "The drop-in", "Its JVM's CPU", "minicluster's CPU"],
        [[name, *map(figure, row)] for name, row in rows],
    )
    table(["Times sooner", "Target", ""], [at_least(15, total[0] / total[1])])
