"""A cluster for each test, and a page that fails the test if it throws or breaks its policy."""

import shutil
from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, expect, sync_playwright

from monitor.cluster import Cluster
from processes import PATIENCE

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def cluster() -> Iterator[Cluster]:
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def page(browser: Browser, cluster: Cluster) -> Iterator[Page]:
    faults: list[str] = []

    def on_console(message: ConsoleMessage) -> None:
        is_refusal = any(route in message.location["url"] for route in ["/api/", "/v1/"])
        if message.type == "error" and not is_refusal:
            faults.append(message.text)

    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", on_console)
        page.on(
            "request", lambda r: None if r.url.startswith(cluster.url) else faults.append(r.url)
        )
        page.goto(cluster.url)
        yield page
    assert faults == []
