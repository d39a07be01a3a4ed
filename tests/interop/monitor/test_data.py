"""Browsing rows, and arming traps."""

import re
from pathlib import Path

from playwright.sync_api import Page, expect

from monitor.actions import add_sample, ask, card, click, host_of, screenshot
from monitor.cluster import Cluster


def test_rows_are_paged_from_a_key_or_a_prefix(
    page: Page, cluster: Cluster, tmp_path: Path
) -> None:
    file = tmp_path / "users.csv"
    file.write_text("id,name\n" + "".join(f"{row:02},user {row}\n" for row in range(45)))
    cluster.command("create-table", "users", "--splits", "30")
    cluster.command("import", "users", str(file))
    keys = page.locator("#rows button")

    def expect_keys(rows: range) -> None:
        expect(keys).to_have_text([f"{row:02}" for row in rows])

    page.locator("#browse-table").select_option("users")
    expect_keys(range(20))
    expect(page.locator("#rows tbody tr").first).to_contain_text("cf:name user 0")
    for label, rows in [
        ("Next", range(20, 40)),
        ("Next", range(40, 45)),
        ("Previous", range(20, 40)),
    ]:
        click(page, label)
        expect_keys(rows)
    expect(page.locator(":focus")).to_have_text("Previous")

    page.get_by_label("With the prefix").fill("3")
    expect_keys(range(30, 40))
    page.get_by_label("From the key").fill("37")
    expect_keys(range(37, 40))
    host = host_of(page, "users[30..]")
    expect(page.locator("#located")).to_have_text(f"“37” belongs in users[30..], on {host}.")
    expect(page.locator("#pages button")).to_have_count(0)
    page.get_by_label("From the key").fill("9")
    expect(page.locator("#rows")).to_have_text("There are no such rows.")


def test_an_open_row_has_its_versions_and_follows_its_tablet(page: Page, cluster: Cluster) -> None:
    cluster.command("create-table", "users", "--versions=3", "--splits", "हिन्दी")
    for timestamp, city in [(1000, "Zürich"), (2**64 - 2, "東京")]:
        cluster.command("put", "users", "é", "info", "city", city, f"--timestamp={timestamp}")
    cluster.command("put", "users", "é", "info", "pay", "100", "--visibility=hr")
    cluster.command("put", "users", r"\xff\x00", "f", "q", r"\xfe", "--escapes")
    row = page.locator("#row")

    page.locator("#browse-table").select_option("users")
    click(page, "é")
    versions = [
        "info:city",
        str(2**64 - 2),
        "東京",
        "info:city",
        "10001970-01-01T00:00:01.000Z",
        "Zürich",
    ]
    expect(row.locator("td")).to_have_text(versions)
    host = host_of(page, "users[..हिन्दी]")
    expect(row).to_contain_text(f"users[..हिन्दी], on {host}.")
    screenshot(page, "row")
    click(card(page, host), "Kill")
    expect(row).to_contain_text(re.compile(f"on (?!{host})tserver-"))

    page.get_by_label("Authorizations").fill("hr")
    expect(page.locator("#rows")).to_contain_text("info:pay 100")
    click(page, r"\xff\0")
    expect(row.locator("td").last).to_have_text(r"\xfe")


def test_a_trap_shows_the_write_that_it_holds_until_it_is_released(page: Page) -> None:
    add_sample(page)
    traps = page.locator("#traps")
    page.locator("#trap-table").select_option("sample")
    click(page, "Arm")
    expect(traps).to_contain_text("0 hits. It is waiting.")

    result = ask(page, "Put", row="ada", value="Oslo")
    host = host_of(page, "sample[..edsger]")
    expect(traps.locator(".held")).to_have_text(f"{host}, table sample, row ada")
    expect(result).to_have_text("Waiting for an answer…")
    screenshot(page, "trap")
    expect(ask(page, "Get")).to_have_text("= London")
    click(traps, "Release")
    expect(page.locator("#notice")).to_have_text("The earlier put of ada: Acknowledged.")
    expect(traps).to_contain_text("1 hit. It is used up.")
    click(traps, "Remove")
    expect(traps).to_contain_text("None is armed.")


def test_a_trap_that_could_never_fire_is_refused_with_the_reason(page: Page) -> None:
    page.locator("#trap-node").select_option("manager-0")
    click(page, "Arm")
    expect(page.locator("#notice")).to_contain_text(re.compile("^the trap can never fire"))


def test_a_trap_that_has_paused_a_node_points_to_resume(page: Page) -> None:
    add_sample(page)
    page.locator("#trap-action").select_option("pause")
    page.locator("#trap-table").select_option("sample")
    host = host_of(page, "sample[..edsger]")
    click(page, "Arm")
    expect(page.locator("#traps")).to_contain_text("It is waiting.")
    result = ask(page, "Put")
    expect(page.locator("#traps")).to_contain_text("It has paused a node")
    expect(page.locator("#traps button")).to_have_text(["Remove"])
    click(card(page, host), "Resume")
    expect(result).to_have_text("Acknowledged.")
