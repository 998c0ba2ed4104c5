"""From an empty workspace through the pages, in a browser."""

import re

import pandas as pd
from playwright.sync_api import expect

from unischema.ui.session import PAGES

ODD = '=1+1 **b** <i>$a_b$</i> "q\\" &lt; %{x} ![x](/leak.png)'
PATTERN, RELATION = f"X {ODD} Y", f"{ODD} of"
SENTENCE = f"{ODD} <img src=/leak.png> Oslo"


def go(page, title):
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    expect(page).to_have_title(f"{title} · unischema")
    page.settle()


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def click_row(page, row):
    table = page.get_by_test_id("stDataFrame").first
    expect(table.locator("td").first).to_be_attached()
    table.click(position={"x": 100, "y": 52 + 33 * row}, delay=50)


def csv_from(page, button):
    press(page, button)
    with page.expect_download() as download:
        press(page, "CSV")
    page.keyboard.press("Escape")
    return pd.read_csv(download.value.path())


def test_a_newcomer_walks_the_four_main_pages(serve, visit):
    page = visit(serve())
    main = page.get_by_test_id("stMain")
    expect(main.get_by_role("button", name="See predictions")).to_be_visible()
    page.go_back()
    expect(main.get_by_role("link")).to_contain_text([title for title, _ in PAGES.values()])
    main.get_by_role("link", name="Facts").click()
    press(page, "Classroom matrix")
    expect(page.locator(".st-key-corner .ytick text").first).to_be_visible()

    go(page, "Train")
    main.get_by_role("button", name="Train").click()
    main.get_by_role("button", name="See the predictions").click(timeout=120_000)
    panel = page.locator(".st-key-selected")
    expect(panel).to_contain_text("Score θ")
    first = panel.locator("mark").first.inner_text()
    click_row(page, 1)
    expect(panel.locator("mark").first).not_to_have_text(first)
    second = panel.locator("mark").first.inner_text()
    page.reload()
    expect(panel.locator("mark").first).to_have_text(second)

    go(page, "Latent space")
    expect(page.get_by_text("PCA of the selection")).to_be_visible()
    page.locator(".scatterlayer .trace").nth(1).locator(".point").last.click(force=True)
    expect(page).to_have_url(re.compile("relation="))
    for _ in range(3):  # nearest neighbours lead back to a table that was clicked before
        page.settle()
        before = page.url
        click_row(page, 0)
        expect(page).not_to_have_url(before)


def odd_facts():
    rows = [(name, r, "Oslo") for name in ("Ann", "Bob") for r in (PATTERN, RELATION)]
    rows += [(ODD, PATTERN, "Oslo"), ("Ann", "X left Y", "Rome"), ("Bob", "X left Y", "Rome")]
    frame = pd.DataFrame(rows, columns=["subject", "relation", "object"])
    frame["kind"] = ["kb" if name == RELATION else "text" for name in frame["relation"]]
    frame.loc[frame["subject"] == ODD, "sentence"] = SENTENCE
    return frame.to_csv(index=False).encode()


def test_names_stay_literal_on_every_page(serve, visit):
    server = serve()
    page = visit(server, "facts?source=Files")
    main, leaks = page.get_by_test_id("stMain"), []
    page.on("request", lambda request: request.url.endswith("/leak.png") and leaks.append(request))

    def shows(selector, text):
        expect(page.locator(selector).filter(has_text=text).first).to_be_attached()
        page.settle()
        assert (
            not main.locator(".katex, strong, i, em")
            .filter(has_text=re.compile("^a_?b|^b$"))
            .count()
        )

    file = {"name": "**b** $a_b$.csv", "mimeType": "text/plain", "buffer": odd_facts()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_text("Read from **b** $a_b$.csv.")).to_be_visible()
    page.get_by_role("tab", name="Overview").click()
    shows(".st-key-corner .ytick", ODD[:20])
    assert f"'{RELATION}" in set(csv_from(page, "Download")["relation"])

    page.goto("/train?components=NF&holdout=0&epochs=100")
    main.get_by_role("button", name="Train").click()
    main.get_by_role("button", name="See the predictions").click(timeout=120_000)
    panel = page.locator(".st-key-selected")
    shows(".st-key-selected p", SENTENCE)
    expect(panel.locator("p mark")).to_have_text([ODD, "Oslo"])
    panel.get_by_test_id("stCheckbox").get_by_text(PATTERN).click()
    expect(panel.get_by_text("An approximation")).to_be_visible()
    best = csv_from(page, "Download 3").iloc[0]
    assert list(best[["subject", "relation", "sentences"]]) == [
        f"'{text}" for text in (ODD, RELATION, SENTENCE)
    ]

    go(page, "Latent space")
    shows("td", ODD)
    page.get_by_role("tab", name="Implications").click()
    expect(page.locator(".node text").first).to_be_attached()
    assert PATTERN[:45] in " ".join(page.locator(".node text").all_text_contents())

    go(page, "Judge")
    shows(".st-key-card mark", ODD)
    shows("p", SENTENCE)
    press(page, "True")
    expect(page.get_by_text("1 accepted, 0 rejected")).to_be_visible()
    go(page, "Errors")
    shows(".ytick", ODD[:20])
    go(page, "Learn")

    go(page, "Facts")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("**b** $a_b$")
    assert len(server.workspace.datasets()) == 1
    press(page, "Yes, delete")
    expect(page.get_by_role("button", name="See predictions")).to_be_visible()
    assert server.workspace.datasets() == leaks == []
