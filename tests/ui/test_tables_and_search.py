"""Searching, sorting, paging and the map, in a browser."""

import re
from itertools import combinations

from playwright.sync_api import expect

from unischema.workspace.judgments import Judgments

LABEL_BOXES = """() => [...document.querySelectorAll(".annotation-text")]
    .map((label) => label.getBoundingClientRect().toJSON())"""


def click_table(page, y):
    table = page.get_by_test_id("stDataFrame").first
    expect(table.locator("td").first).to_be_attached()
    table.click(position={"x": 100, "y": y}, delay=50)
    page.settle()


def overlap(a, b):
    sides = (("left", "right"), ("top", "bottom"))
    return all(a[low] < b[high] and b[low] < a[high] for low, high in sides)


def test_searching_sorting_and_paging(serve, visit, trained):
    space = trained()
    other = space.current_run()
    space.add_run(space.current_dataset(), space.model(other.id), "again")
    page = visit(serve(space), "latent")
    box = page.get_by_role("combobox", name="Relation")

    for width in (1024, 1600):
        page.set_viewport_size({"width": width, "height": 720})
        expect(page.locator(".annotation-text").nth(5)).to_be_attached()
        page.settle()
        assert not any(overlap(*two) for two in combinations(page.evaluate(LABEL_BOXES), 2))

    box.fill("working")
    page.get_by_role("option", name="works for", exact=True).click()
    expect(page).to_have_url(re.compile(r"relation=works\+for"))
    page.settle()
    cells = page.get_by_test_id("stDataFrame").first.locator("tbody tr td:first-child")
    for arrow in "↑↓":  # a heading sorts, and selects nothing
        click_table(page, 16)
        expect(page.locator("th").first).to_contain_text(arrow)
    names = cells.all_text_contents()
    assert names == sorted(names, key=str.lower, reverse=True)
    expect(box).to_have_value("works for")
    first = cells.first.text_content()
    click_table(page, 52)
    expect(box).to_have_value(first)

    page.goto("/predictions?threshold=0.01")
    names, second = page.locator(".st-key-selected mark"), page.get_by_label("Page 2", exact=True)
    best = names.first.inner_text()
    page.settle()
    second.click()
    expect(names.first).not_to_have_text(best)
    page.settle()
    page.go_back()
    expect(names.first).to_have_text(best)
    page.settle()

    # A link to a row far down scrolls to it, and another run opens at its top.
    row = space.model(other.id).predict(kind="kb", threshold=0.01).iloc[160, :3]
    page.goto(f"/predictions?threshold=0.01&fact={'%09'.join(row)}")
    expect(names.first).to_have_text(row["subject"])
    expect(page.locator("td", has_text=row["subject"]).first).to_be_attached()
    page.get_by_role("combobox", name="Run").click()
    page.get_by_role("option", name=other.name).click()
    expect(names.first).to_have_text(best)

    # Enter takes the best match, and letters typed into the box judge nothing.
    page.settle()
    box.press_sequentially("faculty")
    box.press("Enter")
    expect(page).to_have_url(re.compile("relation=.*faculty"))
    page.settle()
    page.get_by_role("button", name="Clear Relation").click()
    expect(page).not_to_have_url(re.compile("relation="))
    assert Judgments(space, other.dataset).frame().empty
