"""Runs JUnit classes from `java/`, or from `reference/java/` if they need HBase's server jar."""

import subprocess

from hbase.servers import JVM, SCANNER_LEASE_MS
from processes import java


def run_junit(*classes: str, zookeeper: str = "", suite: str = "hbase") -> None:
    """Runs the classes in one JVM. Pytest shows its report."""
    properties = [f"-Dzookeeper={zookeeper}", f"-Dscanner.lease.ms={SCANNER_LEASE_MS}"]
    command = [
        *java(suite, "org.junit.platform.console.ConsoleLauncher", [*JVM, *properties]),
        "execute",
        "--disable-banner",
        "--disable-ansi-colors",
        "--fail-if-no-tests",
        "--config=junit.jupiter.execution.timeout.default=90s",
        "--config=junit.jupiter.execution.parallel.enabled=true",
        "--config=junit.jupiter.execution.parallel.config.strategy=fixed",
        "--config=junit.jupiter.execution.parallel.config.fixed.parallelism=4",
        *(f"--select-class={name}" for name in classes),
    ]
    exit_code = subprocess.call(command)
    assert exit_code == 0, "a check failed: see the captured output"
