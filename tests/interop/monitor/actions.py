"""What a user does on the page. Screenshots go to `target/interop/monitor/`."""

import re

from playwright.sync_api import Locator, Page, expect

from processes import TARGET


def screenshot(page: Page, name: str, *, whole: bool = True) -> None:
    page.screenshot(path=TARGET / "interop" / "monitor" / f"{name}.png", full_page=whole)


def click(within: Page | Locator, label: str) -> None:
    within.get_by_role("button", name=label, exact=True).click()


def card(page: Page, node: str) -> Locator:
    return page.locator(".node").filter(has=page.locator("h3", has_text=node))


def host_of(page: Page, tablet: str) -> str:
    name = page.locator(".node", has_text=tablet).locator("h3").text_content()
    found = re.match(r"tserver-\d+", name or "")
    assert found
    return found[0]


def add_sample(page: Page) -> None:
    with page.expect_response(lambda response: "Oxford" in (response.request.post_data or "")):
        click(page, "Add sample data")
    expect(page.locator(".tablet.served")).to_have_count(7)


def ask(page: Page, verb: str, **fields: str) -> Locator:
    for name, value in fields.items():
        page.locator(f"#cell [name={name}]").fill(value)
    click(page, verb)
    return page.locator("#cell-result")
