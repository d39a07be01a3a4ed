"""The checks in `go/`, which use gohbase."""

import os
import subprocess
from pathlib import Path

import pytest

from processes import TARGET


def test_gohbase(request: pytest.FixtureRequest) -> None:
    # Without an address, each Go test starts a minicluster of its own.
    zookeeper = request.getfixturevalue("zookeeper") if "HBASE" in os.environ else ""
    path = f"{TARGET / 'release'}{os.pathsep}{os.environ['PATH']}"
    exit_code = subprocess.call(
        # Go's cache of results does not know when the server has changed.
        ["go", "test", "-count=1", "-parallel=4", "-v", "."],
        cwd=Path(__file__).parent / "go",
        env={**os.environ, "PATH": path, "HBASE_ZOOKEEPER": zookeeper},
    )
    assert exit_code == 0, "a check failed: see the captured output"
