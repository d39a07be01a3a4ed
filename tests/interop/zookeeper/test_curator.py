"""Curator's recipes come through a session expiry. The scenarios are in `java/Recipes.java`."""

import pytest

from processes import Process, java
from zookeeper.servers import QUICK_JVM, Emulator


@pytest.mark.parametrize("recipe", ["lock", "latch", "cache"])
def test_a_recipe_recovers_from_an_expired_session(emulator: Emulator, recipe: str) -> None:
    with Process([*java("zookeeper", "Recipes", QUICK_JVM), emulator.address, recipe]) as scenario:
        while (command := scenario.read_line()) != "passed":
            emulator.hook(command)
            scenario.write_line("ok")
        assert scenario.wait() == 0
