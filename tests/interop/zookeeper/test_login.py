"""A Java client with a JAAS section learns at once that the server has no SASL."""

import subprocess
from pathlib import Path

from processes import PATIENCE, java
from zookeeper.servers import QUICK_JVM, Emulator, reference


def test_a_login_ends_as_on_a_zookeeper_without_sasl(emulator: Emulator, tmp_path: Path) -> None:
    jaas = tmp_path / "jaas.conf"
    module = "org.apache.zookeeper.server.auth.DigestLoginModule"
    jaas.write_text(f'Client {{ {module} required username="ada" password="secret"; }};')
    login = java("zookeeper", "Login", [*QUICK_JVM, f"-Djava.security.auth.login.config={jaas}"])
    with reference() as real:
        ours, theirs = (
            subprocess.check_output([*login, server.address], text=True, timeout=PATIENCE).split()
            for server in (emulator, real)
        )
    assert ours == theirs == ["SyncConnected", "AuthFailed", "AUTHFAILED"]
