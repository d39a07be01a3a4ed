"""The page as a user works it."""

import re
from contextlib import closing

from kazoo.client import KazooClient
from playwright.sync_api import Browser, Page, expect
from prometheus_client.parser import text_string_to_metric_families

from monitor.actions import add_sample, ask, card, click, host_of, screenshot
from monitor.cluster import Cluster


def test_a_learner_makes_a_zombie_and_sees_it_fenced(page: Page) -> None:
    add_sample(page)
    screenshot(page, "start")
    name = host_of(page, "sample[..edsger]")
    zombie, story = card(page, name), page.locator(".story")

    click(zombie, "Make zombie")
    expect(zombie.locator(".badge")).to_have_text("zombie")
    expect(story.locator("li.done")).to_have_count(4)
    expect(story).to_contain_text(re.compile(r"replayed [1-9]\d* record"))
    truth = story.locator("tr", has_text="sample[..edsger]").locator("td").last
    expect(truth).to_have_text(re.compile(f"^(?!{name})tserver-"))
    expect(page.locator("#logs tr", has_text=name).first).to_contain_text("not held")

    click(story, "Write to the zombie")
    expect(story).to_contain_text(re.compile("Refused: .*the lease was recovered"))
    expect(page.locator("#events")).to_contain_text("WriteRefused")
    expect(page.locator("#notice")).to_contain_text("could not log the write")
    click(story, "Update, and read both")
    expect(story).to_contain_text("The cluster reads ada = Paris. The zombie reads London.")
    expect(page.locator("#notice")).to_be_empty()
    screenshot(page, "zombie", whole=False)
    page.emulate_media(color_scheme="dark")
    screenshot(page, "zombie-dark")

    page.set_viewport_size({"width": 400, "height": 800})
    page.reload()
    expect(story.locator("li.done")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    screenshot(page, "zombie-narrow")
    click(zombie, "Allow halt")
    expect(zombie.locator(".badge")).to_have_text("dead")
    expect(story).to_have_count(0)


def test_the_zombie_can_be_the_host_of_the_metadata(page: Page) -> None:
    add_sample(page)
    zombie, story = card(page, host_of(page, "metadata[..]")), page.locator(".story")
    click(zombie, "Make zombie")
    expect(story).to_contain_text("They loaded 3 of its 3 tablets")
    click(story, "Write to the zombie")
    click(story, "Update, and read both")
    expect(story.locator("li.done")).to_have_count(6)
    expect(story).to_contain_text(re.compile(r"= Paris\. The zombie reads (?!Paris|nothing)"))
    click(page, "Heal all")
    expect(zombie.locator(".badge")).to_have_text("running")


def test_each_button_causes_its_fault(page: Page) -> None:
    server = card(page, "tserver-2")
    steps = {"Pause": "paused", "Resume": "running", "Kill": "dead", "Restart": "running"}
    for label, condition in {**steps, "Expire": "dead"}.items():
        click(server, label)
        expect(server.locator(".badge")).to_have_text(condition)
    for kind, name in [("tablet server", "tserver-3"), ("scan server", "sserver-1")]:
        click(page, f"Add {kind}")
        expect(card(page, name)).to_contain_text("holds its lock")
    click(page, "Add manager")
    expect(card(page, "manager-2")).to_contain_text("standby")

    page.locator("#party-a").select_option("tserver-3")
    page.locator("#party-b").select_option("sserver-1")
    click(page, "Partition")
    expect(page.locator("#links tbody tr")).to_have_count(2)
    click(page.locator("#links tbody tr").first, "Heal")
    expect(page.locator("#links")).to_have_text("All links are sound.")
    click(page, "Heal all")
    expect(server.locator(".badge")).to_have_text("running")


def test_keys_values_and_znodes_stay_text(page: Page, cluster: Cluster) -> None:
    markup = "<img src=x onerror=f()>"
    cluster.command("create-table", "users", "--splits", markup)
    with closing(KazooClient(cluster.addresses["zookeeper"])) as zookeeper:
        zookeeper.start()
        zookeeper.create(f"/{markup}", b"<script>f()</script>\x00" + b"x" * 900_000)
        zookeeper.stop()

    for panel in ["#nodes", "#tablets", "#events", "#znodes"]:
        expect(page.locator(panel)).to_contain_text(markup)
    page.locator("#znodes summary", has_text=markup).click()
    data = page.locator("#znodes details[open] pre")
    expect(data).to_have_text(re.compile(r"^<script>f\(\)</script>\\0x+… \(900021 bytes\)$"))
    expect(ask(page, "Put", row=markup, value=markup)).to_have_text("Acknowledged.")
    expect(ask(page, "Get")).to_have_text(f"= {markup}")
    page.locator("#browse-table").select_option("users")
    click(page.locator("#rows"), markup)
    expect(page.locator("#row td").last).to_have_text(markup)
    expect(page.locator("main img, main script")).to_have_count(0)
    screenshot(page, "markup")


def test_a_thousand_tablets_are_drawn_and_can_be_searched(page: Page, cluster: Cluster) -> None:
    splits = ",".join(f"{row:03}" for row in range(1, 1000))
    cluster.command("create-table", "wide", "--splits", splits)
    expect(page.locator(".tablet.served")).to_have_count(1001)
    expect(page.locator("#tablets")).to_contain_text("and 801 more")
    page.get_by_label("Filter tablets").fill("[777..")
    expect(page.locator("#tablets td code")).to_have_text(["[777..778]"])
    click(card(page, "tserver-1"), "Make zombie")
    expect(page.locator(".story li.done")).to_have_count(5)
    screenshot(page, "thousand")


def test_it_works_while_the_metadata_tablet_is_down(page: Page, cluster: Cluster) -> None:
    cluster.command("create-table", "users")
    host = card(page, host_of(page, "metadata[..]"))
    click(host, "Pause")
    expect(page.locator("#problems")).to_contain_text("cannot read the tablets")
    expect(page.locator("#tablets")).to_have_text("The metadata cannot be read now.")
    click(page, "Add sample data")
    expect(page.locator("#transactions")).to_contain_text("create table sample")
    screenshot(page, "metadata-down")
    click(host, "Resume")
    expect(page.locator("#problems")).to_be_empty()
    expect(page.locator("#transactions")).to_have_text("None is under way.")


def test_it_says_when_the_cluster_is_gone_and_finds_the_next(page: Page, cluster: Cluster) -> None:
    click(card(page, "tserver-2"), "Pause")
    expect(page.locator("#events")).to_contain_text("Paused")
    cluster.kill()
    expect(page.locator("#problems")).to_contain_text("The cluster is gone")
    screenshot(page, "gone", whole=False)
    with Cluster(monitor_port=int(cluster.addresses["monitor"].split(":")[1])):
        expect(page.locator("#problems")).to_be_empty()
        expect(page.locator("#events")).not_to_contain_text("Paused")
        expect(page.locator("#events")).to_contain_text("LockAcquired")


def test_another_page_cannot_frame_it(browser: Browser, cluster: Cluster) -> None:
    with browser.new_page() as page:
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.set_content(f'<iframe src="{cluster.url}"></iframe>')
        expect(page.frame_locator("iframe").locator("#nodes")).to_have_count(0)


def test_prometheus_reads_the_metrics(page: Page, cluster: Cluster) -> None:
    cluster.command("create-table", "users", "--splits", "m")
    text = page.request.get(cluster.url + "metrics").text()
    families = {family.name: family for family in text_string_to_metric_families(text)}
    tablets = families["minicluster_tablets"].samples
    assert {each.labels["table"]: each.value for each in tablets} == {"metadata": 1, "users": 2}
    assert families["minicluster_events"].type == "counter"
    assert all(family.samples and family.documentation for family in families.values())
