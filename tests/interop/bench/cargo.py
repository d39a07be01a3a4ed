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


def cold_build(*features: str) -> list[str]:
    """The seconds that the library takes in a fresh target directory, and its crates."""
    build = ["cargo", "build", "--frozen", "--quiet", "--package=minicluster", "--lib", *features]
    with tempfile.TemporaryDirectory() as target:
        began = time.perf_counter()
        output = subprocess.check_output(
            [*build, f"--target-dir={target}", "--message-format=json-render-diagnostics"],
            cwd=ROOT,
            env={**os.environ, **AS_A_DEPENDENCY},
        )
        seconds = time.perf_counter() - began
    messages = map(json.loads, output.splitlines())
    crates = {each["package_id"] for each in messages if each["reason"] == "compiler-artifact"}
    return [figure(seconds), str(len(crates))]


def cold_builds() -> None:
    """The sources are there already, since `run` has built the binary."""
    table(
        ["The library", "Seconds", "Crates"],
        [
            ["Without default features", *cold_build("--no-default-features")],
            ["With default features", *cold_build()],
        ],
    )
