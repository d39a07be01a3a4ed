"""The checks in `go/`, which use gohbase."""

import os
import subprocess
from pathlib import Path

import pytest

from processes import binary


def test_gohbase(request: pytest.FixtureRequest) -> None:
    # Without an address, each Go test starts a minicluster of its own.
    zookeeper = request.getfixturevalue("zookeeper") if "HBASE" in os.environ else ""
    exit_code = subprocess.call(
        # Go's cache of results does not know when the server has changed.
        ["go", "test", "-count=1", "-parallel=4", "-v", "."],
        cwd=Path(__file__).parent / "go",
        env={**os.environ, "MINICLUSTER_BIN": binary("minicluster"), "HBASE_ZOOKEEPER": zookeeper},
    )
    assert exit_code == 0, "a check failed: see the captured output"
