import json
import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import expit

from unischema.errors import UnischemaError
from unischema.lesson.classroom import load_classroom
from unischema.ui.learn.address import read_address
from unischema.ui.learn.scenes import scene_for
from unischema.ui.learn.steps import STEPS

OVERFLOW = "node => node.scrollHeight - node.clientHeight"
CENTRE = "node => { const b = node.getBBox(); return [b.x + b.width / 2, b.y + b.height / 2] }"
ON_THE_MATRIX = [step for step in STEPS if step != "7"]


def edits(cells):
    return "_".join(f"{row}.{column}" for row, column in np.argwhere(cells))


def test_an_address_keeps_what_differs_and_names_what_it_cannot_use():
    query = {"step": "4b", "seed": "7", "dim": "2", "penalty": "0", "edits": "0.0_19.7"}
    address = read_address(query | {"epochs": "99999999", "cell": "20.0", "components": ""})
    assert address.query == {name: text for name, text in query.items() if name != "dim"}
    assert address.ignored == ["epochs", "cell", "components"]
    assert address.lesson.edits == {(0, 0), (19, 7)}
    assert read_address(address.query).values == address.values


@pytest.mark.parametrize("step", ON_THE_MATRIX)
def test_odd_matrices_and_settings_give_a_scene_or_a_message(step):
    observed = load_classroom().observed
    first = np.arange(8) == 0
    for query in (
        {"edits": edits(observed & first)},  # a column with no fact
        {"edits": edits(~observed & first), "dim": "1"},  # and one with no empty cell
        {"edits": edits(observed & load_classroom().is_kb), "epochs": "10"},
        {"step_size": "1", "penalty": "0", "dim": "8", "negatives": "10", "components": "NFE"},
        {"edits": edits(observed & ~load_classroom().is_kb)},
    ):
        try:
            scene = json.loads(scene_for(read_address(query | {"step": step})))
        except UnischemaError as error:
            assert re.search("diverged|nothing to learn|Reset", str(error))
        else:
            assert np.shape(scene["observed"]) == (20, 8)


def test_a_lecture_in_the_browser(serve, visit):
    server = serve()
    page = visit(server, "learn")
    errors = []
    page.on("pageerror", lambda error: errors.append(error))

    def settle(step):
        page.locator(f'.lesson[data-step="{step}"][aria-busy="false"]').wait_for(timeout=120_000)

    def press(name):
        page.locator(".lesson").get_by_role("button", name=name, exact=True).click()

    def go(step):
        press(f"{step} {STEPS[step].tab}")
        settle(step)

    def cell(place, on=page):
        return on.locator(f'[data-cell="{place}"]')

    # It moves at once, can be scrubbed, and keeps its nodes while it does.
    settle("1")
    go("2")
    cell("2.5").evaluate("node => node.isTheSame = true")
    expect(page.locator(".caption")).not_to_have_text("Epoch 0")
    page.get_by_role("slider").fill("0")
    expect(page.locator(".matrix .inferred")).to_have_count(0)
    page.get_by_role("slider").press("End")
    expect(cell("2.5")).to_have_class(re.compile("inferred"))
    expect(cell("4.5")).to_have_class(re.compile("empty"))

    # Edits retrain, however fast they come, and the link reproduces them elsewhere.
    cell("4.1").click()
    cell("19.7").click()
    settle("2")
    expect(cell("4.5")).to_have_class(re.compile("inferred"))
    assert cell("2.5").evaluate("node => node.isTheSame")
    assert parse_qs(urlsplit(page.url).query)["edits"] == ["19.7_4.1"]
    other = visit(server, page.url.removeprefix(f"{server.url}/"), reduced_motion="reduce")
    expect(other.locator(".matrix")).to_have_text(page.locator(".matrix").text_content())
    other.close()
    press("Reset")
    expect(cell("4.1")).not_to_have_class(re.compile("observed"))
    expect(page).to_have_url(re.compile(r"learn\?step=2$"))

    # Exercise 2 can be worked from the printed numbers, and each label is by its own point.
    go("4")
    page.get_by_role("slider").press("End")
    text = page.locator(".formula").inner_text().replace("−", "-")
    a, high, low, moved = np.array(re.findall(r"= \((\S+), (\S+)\)", text)[:4], float)
    assert moved == pytest.approx(
        0.3 * (expit(a @ (low - high)) * (high - low) - 0.1 * a), abs=0.01
    )
    points, labels = (
        np.array([page.locator(f"{shape}.{side}").evaluate(CENTRE) for side in ("true", "false")])
        for shape in ("circle.pair", "text.symbol")
    )
    assert np.linalg.norm(points - labels, axis=1).max() < 30

    # Solving exercise 3 changes its mark and its note.
    go("2")
    cell("14.6").click()
    go("5")
    feynman = page.get_by_role("row", name="Richard Feynman")
    feynman.click()
    expect(feynman.locator("td").first).to_have_text("✓")
    expect(page.locator(".formula")).to_contain_text("which N links to")
    press("Reset")
    expect(feynman.locator("td").first).to_have_text("✗")

    # Every step fits a projector, and ends with its link.
    for step, about in STEPS.items():
        go(step)
        expect(page.get_by_role("link", name=about.link)).to_be_in_viewport()
        assert page.locator(".lesson aside").evaluate(OVERFLOW) == 0
        assert page.get_by_test_id("stMain").evaluate(OVERFLOW) == 0

    go("7")
    before = page.locator(".formula").inner_text()
    press("True")
    page.get_by_role("slider").fill("0.8")
    expect(page).to_have_url(re.compile("measure=calibrated&threshold=0.8"))
    assert page.locator(".formula").inner_text() != before
    page.get_by_role("link", name=STEPS["7"].link).click()
    expect(page).to_have_url(re.compile("/predictions"))
    assert errors == []
    assert server.workspace.datasets() == []
