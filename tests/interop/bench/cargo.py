"""The sections that Cargo runs: the benchmarks in process, and the cold builds."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from bench.report import figure, table

ROOT = Path(__file__).parents[3]

AS_A_DEPENDENCY = {
    "CARGO_INCREMENTAL": "false",
    "CARGO_PROFILE_DEV_DEBUG": "true",
    "RUSTC_WRAPPER": "",
}
"""How Cargo builds a crate from a registry by default, and with no compiler cache."""


def in_process() -> None:
    bench = ["cargo", "bench", "--locked", "--package=minicluster-tests", "--bench=cluster"]
    for options in ([], ["--profile=dev", "--", "life"]):
        subprocess.run([*bench, *options], cwd=ROOT, check=True)
        print()


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def cold_build(*options: str) -> list[str]:
    """The seconds and the CPU seconds of a build in a fresh target directory, and its crates."""
    build = ["cargo", "build", "--frozen", "--quiet", "--package=minicluster", *options]
    with tempfile.TemporaryDirectory() as target:
        began, cpu_before = time.perf_counter(), children_cpu_seconds()
        output = subprocess.check_output(
            [*build, f"--target-dir={target}", "--message-format=json-render-diagnostics"],
            cwd=ROOT,
            env={**os.environ, **AS_A_DEPENDENCY},
        )
        seconds, cpu_seconds = time.perf_counter() - began, children_cpu_seconds() - cpu_before
    messages = map(json.loads, output.splitlines())
    crates = {each["package_id"] for each in messages if each["reason"] == "compiler-artifact"}
    return [figure(seconds), figure(cpu_seconds), str(len(crates))]


def cold_builds() -> None:
    """The sources are there already, since `run` has built the binary."""
    builds = {
        "The library in debug, without default features": ["--lib", "--no-default-features"],
        "The library in debug": ["--lib"],
        "The command in release": ["--release"],
    }
    rows = [[title, *cold_build(*options)] for title, options in builds.items()]
    table(["", "Seconds", "CPU seconds", "Crates"], rows)
