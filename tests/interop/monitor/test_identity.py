"""An element goes on standing for the same thing while the page changes around it."""

from contextlib import closing

from kazoo.client import KazooClient
from playwright.sync_api import Locator, Page, expect

from monitor.actions import card
from monitor.cluster import Cluster


def slow_double_click(page: Page, button: Locator, changed: Locator) -> None:
    """The page is redrawn between the two clicks: `changed` has appeared by the second."""
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    assert box
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(changed).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def wait_for_redraw(page: Page) -> None:
    """Whatever the page has asked for before has been done and drawn, once a new node is."""
    page.get_by_role("button", name="Add manager").click()
    expect(card(page, "manager-2")).to_be_visible()


def test_a_double_click_on_restart_restarts_once(page: Page, cluster: Cluster) -> None:
    cluster.command("kill", "tserver-2")
    server = card(page, "tserver-2")
    expect(server.locator(".badge")).to_have_text("dead")
    slow_double_click(page, server.get_by_text("Restart"), server.get_by_text("Make zombie"))
    wait_for_redraw(page)
    expect(server.locator(".badge")).to_have_text("running")
    expect(server).to_contain_text("1 restart")


def test_a_double_click_on_heal_heals_one_link(page: Page, cluster: Cluster) -> None:
    cluster.command("partition", "sserver-0", "tserver-1")
    cluster.command("partition", "sserver-0", "tserver-2")
    links = page.locator("#links tbody tr")
    expect(links).to_have_count(4)
    heal = links.filter(has_text="tserver-1").first.get_by_role("button")
    slow_double_click(page, heal, page.locator("#links tbody").filter(has_not_text="tserver-1"))
    wait_for_redraw(page)
    expect(links).to_have_count(2)


def test_a_focused_button_keeps_its_meaning(page: Page, cluster: Cluster) -> None:
    standby = card(page, "manager-1")
    standby.get_by_role("button", name="Pause").focus()
    cluster.command("kill", "manager-0")
    expect(standby.get_by_role("button", name="Make zombie")).to_be_visible()
    expect(page.locator(":focus")).to_have_text("Pause")


def test_the_focus_stays_on_the_card_after_a_kill(page: Page) -> None:
    server = card(page, "tserver-2")
    server.get_by_role("button", name="Kill").press("Enter")
    expect(server.locator(".badge")).to_have_text("dead")
    expect(server.locator(":focus")).to_have_count(1)
    page.keyboard.press("Tab")
    expect(server.locator(":focus")).to_have_text("Restart")


def test_an_open_znode_stays_open_when_another_is_added(page: Page, cluster: Cluster) -> None:
    with closing(KazooClient(cluster.addresses["zookeeper"])) as zookeeper:
        zookeeper.start()
        zookeeper.create("/b", b"second")
        page.locator("#znodes summary", has_text="second").click()
        zookeeper.create("/a", b"first")
        zookeeper.stop()
    expect(page.locator("#znodes")).to_contain_text("first")
    expect(page.locator("#znodes details[open] pre")).to_have_text("second")


def test_a_chosen_table_that_is_deleted_is_not_replaced(page: Page, cluster: Cluster) -> None:
    for table in ["kept", "tmp"]:
        cluster.command("create-table", table)
    page.locator("#cell-table").select_option("tmp")
    cluster.command("delete-table", "tmp")
    expect(page.locator("#cell-table option:checked")).to_have_text("tmp (gone)")
