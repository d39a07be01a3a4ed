"""Measures minicluster and its peers in one run, and prints Markdown. See ../README.md."""

import os
import platform
import sys
from pathlib import Path

from bench import cargo, client, coordination, drop_in, launch, rust_client, shapes, upstream
from bench.report import NotMeasured

SECTIONS = {
    "launch": ("Launch and rest", launch.main),
    "drop-in": ("MiniAccumuloCluster and its drop-in", drop_in.main),
    "client": ("HBase's Java client", client.main),
    "upstream": ("HBase's own tests", upstream.main),
    "shapes": ("Awkward shapes", shapes.main),
    "rust-client": ("The Rust client of HBase", rust_client.main),
    "in-process": ("In process", cargo.in_process),
    "zookeeper": ("ZooKeeper", coordination.main),
    "build": ("Cold builds", cargo.cold_builds),
}


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{os.cpu_count()} cores of {next(models, platform.machine())}, {gib:.0f} GiB"


def main() -> None:
    if platform.system() != "Linux":
        sys.exit("the benchmark needs Linux: it reads memory and CPU time from /proc")
    chosen = os.environ.get("SECTIONS", "").split() or list(SECTIONS)
    if unknown := [name for name in chosen if name not in SECTIONS]:
        sys.exit(f"no section '{unknown[0]}': choose from {' '.join(SECTIONS)}")
    print(f"{hardware()}. Load average {os.getloadavg()[0]:.2f} at the start.\n")
    for name in chosen:
        title, measure = SECTIONS[name]
        print(f"## {title}\n")
        try:
            measure()
        except NotMeasured as why:
            sys.exit(str(why))


if __name__ == "__main__":
    main()
