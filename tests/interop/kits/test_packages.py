"""Projects outside the checkout use the built packages, with no Rust and no binary on the PATH."""

import os
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

from processes import TARGET

HERE = Path(__file__).parent
JAVA_8 = TARGET / "interop/java-8/bin/java"


def run(project: Path, *command: str) -> None:
    path = [
        directory
        for directory in os.environ["PATH"].split(os.pathsep)
        if not any(shutil.which(name, path=directory) for name in ("cargo", "minicluster"))
    ]
    environment = {**os.environ, "PATH": os.pathsep.join(path), "MINICLUSTER_BIN": ""}
    subprocess.check_call(command, cwd=project, env=environment)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param([], id="client-2.6"),
        pytest.param(["-Dclient.version=2.4.18", f"-Djvm={JAVA_8}"], id="client-2.4-on-java-8"),
        pytest.param(["-Dclient=hbase-shaded-client", "-Dclient.version=2.6.4"], id="shaded"),
        pytest.param(["-Dclient=hbase-server"], id="server-first"),
        pytest.param(["--activate-profiles=server-last"], id="server-last"),
    ],
)
def test_a_maven_project(options: list[str], tmp_path: Path) -> None:
    project = shutil.copytree(HERE / "maven", tmp_path / "project")
    cache = f"-Dminicluster.cache={tmp_path / 'cache'}"
    run(project, "mvn", "--batch-mode", "--quiet", "test", cache, *options)
    assert len(list(tmp_path.glob("cache/*/minicluster"))) == 1


def test_a_go_module(tmp_path: Path) -> None:
    project = shutil.copytree(HERE / "go", tmp_path / "project")
    kit = shutil.copytree(TARGET / "dist/go", tmp_path / "kit")
    # This pins gohbase and all that it needs.
    for name in ("go.mod", "go.sum"):
        shutil.copy(HERE.parent / "hbase/go" / name, project)
    run(project, "go", "mod", "edit", "-module=application", f"-replace=minicluster={kit}")
    run(project, "go", "vet", ".")
    run(project, "go", "test", "-count=1", "-timeout=2m", ".")


def test_a_python_project(tmp_path: Path) -> None:
    project = shutil.copytree(HERE / "python", tmp_path / "project")
    own_tests = HERE.parents[2] / "minicluster/kits/python/tests"
    shutil.copytree(own_tests, project, dirs_exist_ok=True)
    venv.create(tmp_path / "venv", with_pip=True)
    python, scripts = str(tmp_path / "venv/bin/python"), tmp_path / "venv/bin"
    [wheel] = (TARGET / "dist/python").glob("*.whl")

    # Without an index, this also shows that the wheel needs nothing else.
    run(project, python, "-m", "pip", "install", "--quiet", "--no-index", str(wheel))
    run(project, python, "-c", "import minicluster; minicluster.Cluster().settle()")
    run(project, str(scripts / "minicluster"), "--version")
    run(project, python, "-m", "pip", "install", "--quiet", "--requirement=requirements.txt")
    run(project, python, "-m", "pytest", "--quiet", "--numprocesses=2", "--timeout=120")
