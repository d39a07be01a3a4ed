"""Curator's recipes come through a session expiry. The scenarios are in `java/Recipes.java`."""

from pathlib import Path

import pytest

from processes import Process, java
from zookeeper.servers import QUICK_JVM, Emulator


def run_recipe(emulator: Emulator, recipe: str, *options: str) -> None:
    main = java("zookeeper", "Recipes", [*QUICK_JVM, *options])
    with Process([*main, emulator.address, recipe]) as scenario:
        while (command := scenario.read_line()) != "passed":
            emulator.hook(command)
            scenario.write_line("ok")
        assert scenario.wait() == 0


@pytest.mark.parametrize("recipe", ["lock", "latch", "cache"])
def test_a_recipe_recovers_from_an_expired_session(emulator: Emulator, recipe: str) -> None:
    run_recipe(emulator, recipe)


def test_a_client_with_a_jaas_section_goes_on_without_a_login(
    emulator: Emulator, tmp_path: Path
) -> None:
    jaas = tmp_path / "jaas.conf"
    module = "org.apache.zookeeper.server.auth.DigestLoginModule"
    jaas.write_text(f'Client {{ {module} required username="ada" password="secret"; }};')
    run_recipe(emulator, "lock", f"-Djava.security.auth.login.config={jaas}")
