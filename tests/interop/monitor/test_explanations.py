"""The page says only what has happened, says why, and leaves a way to go on."""

import re

from playwright.sync_api import Page, expect

from monitor.actions import add_sample, ask, card, click, host_of
from monitor.cluster import Cluster


def test_equal_reads_are_not_called_stale(page: Page, cluster: Cluster) -> None:
    add_sample(page)
    for manager in ["manager-1", "manager-0"]:
        cluster.command("pause", manager)
    click(card(page, host_of(page, "sample[..edsger]")), "Make zombie")
    click(page, "Write to the zombie")
    expect(page.locator(".story")).to_contain_text("It acknowledged your write")
    click(page, "Update, and read both")
    step = page.locator(".story li", has_text="stale read")
    expect(step).to_contain_text("ada = Paris. The zombie reads Paris. They agree")
    expect(page.locator(".story li.done")).to_have_count(1)


def test_tablets_whose_names_are_cut_short_alike_are_told_apart(
    page: Page, cluster: Cluster
) -> None:
    splits = ",".join(f"{'x' * 60}{middle}{'y' * 60}" for middle in range(5))
    cluster.command("create-table", "long", "--splits", splits)
    expect(page.locator(".tablet.served")).to_have_count(7)
    expect(page.locator(".tablet.stale, .tablet.silent")).to_have_count(0)


def test_a_waiting_get_shows_no_earlier_value(page: Page, cluster: Cluster) -> None:
    add_sample(page)
    expect(ask(page, "Get", row="ada")).to_have_text("= London")
    cluster.command("trap", "call", "get", "hold-request")
    result = ask(page, "Get", row="tony")
    expect(page.locator("#traps .held")).to_contain_text("row tony")
    expect(result).to_have_text("Waiting for an answer…")

    expect(ask(page, "Get", row="ken")).to_have_text("= Berkeley")
    with page.expect_response(lambda response: "tony" in (response.request.post_data or "")):
        click(page, "Release")
    expect(page.locator("#traps")).to_contain_text("used up")
    expect(result).to_have_text("= Berkeley")


def test_enter_in_the_value_puts_and_elsewhere_gets(page: Page) -> None:
    add_sample(page)
    page.get_by_label("Value").press("Enter")
    expect(page.locator("#cell-result")).to_have_text("Acknowledged.")
    page.get_by_label("Qualifier").press("Enter")
    expect(page.locator("#cell-result")).to_have_text("= Paris")


def test_the_sample_can_be_added_after_an_interruption(page: Page) -> None:
    page.route(
        "**/api/act",
        lambda route: (
            route.abort() if "London" in (route.request.post_data or "") else route.continue_()
        ),
    )
    click(page, "Add sample data")
    expect(page.locator("#notice")).to_have_text("the cluster does not answer")
    page.unroute("**/api/act")
    page.reload()
    expect(page.locator("#tablets")).to_contain_text("sample")
    add_sample(page)
    expect(ask(page, "Get")).to_have_text("= London")


def test_the_story_comes_into_view_and_ends_without_tablets(page: Page, cluster: Cluster) -> None:
    page.set_viewport_size({"width": 400, "height": 700})
    cluster.command("add-server")
    server, story = card(page, "tserver-3"), page.locator(".story")
    click(server, "Make zombie")
    expect(story.locator("h2")).to_be_in_viewport()
    expect(story.locator("li.done")).to_have_count(4)
    expect(story.locator("li")).to_have_count(4)
    click(story, "End the story")
    expect(story).to_have_count(0)
    expect(server).to_contain_text("It halted because its lock was deleted.")


def test_a_silent_server_counts_down_to_its_sessions_expiry(page: Page, cluster: Cluster) -> None:
    cluster.command("pause", "tserver-1")
    cluster.command("partition", "tserver-2", "zookeeper")
    reason = card(page, "tserver-1").locator(".reason")
    expect(reason).to_contain_text(re.compile(r"Its session expires within \d+ s"))
    expect(reason).not_to_have_text(reason.inner_text())
    expect(card(page, "tserver-2")).to_contain_text(re.compile(r"cut off\. .* within \d+ s"))
    expect(card(page, "tserver-0").locator(".reason")).to_be_empty()

    click(card(page, "tserver-1"), "Expire")
    expect(reason).to_have_text("Its session has expired.")
    click(card(page, "tserver-1"), "Resume")
    expect(reason).to_contain_text("It halted because its ZooKeeper session was expired")


def test_the_balancers_move_is_in_the_timeline(page: Page, cluster: Cluster) -> None:
    add_sample(page)
    cluster.command("add-server")
    cluster.command("balance")
    event = page.locator(".event", has_text="TabletRebalanced")
    expect(event).to_contain_text(re.compile(r"tablet: sample\[.*server: tserver-3"))


def test_a_filter_for_a_node_leaves_out_longer_names(page: Page, cluster: Cluster) -> None:
    for _ in range(8):
        cluster.command("add-server")
    cluster.command("create-table", "users", "--splits", ",".join("abcdefghijklmnopqrstu"))
    for panel in ["tablets", "events", "znodes"]:
        # With the inner text, a name does not run into the next cell's digits.
        shown, longer = page.locator(f"#{panel}"), re.compile(r"tserver-10\b")
        page.get_by_label(f"Filter {panel}").fill("tserver-10")
        expect(shown).not_to_contain_text(re.compile(r"tserver-1\b"), use_inner_text=True)
        expect(shown).to_contain_text(longer, use_inner_text=True)
        page.get_by_label(f"Filter {panel}").fill("tserver-1")
        expect(shown).not_to_contain_text(longer, use_inner_text=True)
        expect(shown).to_contain_text("tserver-1")


def test_the_loss_of_an_earlier_incarnation_ticks_nothing_off(page: Page, cluster: Cluster) -> None:
    add_sample(page)
    cluster.command("kill", "manager-1")
    for command in [
        "pause manager-0",
        "restart tserver-1",
        "resume manager-0",
        "settle",
        "balance",
        "pause manager-0",
        "zombie tserver-1",
    ]:
        cluster.command(*command.split())
    expect(page.locator(".event").first).to_contain_text("LockLost")
    expect(page.locator(".story")).to_contain_text("No manager has seen the lock go.")
    expect(page.locator(".story li.done")).to_have_count(1)
