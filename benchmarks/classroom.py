"""A class on the Learn page: errors, leaks between visitors, and the time to an answer.

    python -m benchmarks.classroom [--visitors 30] [--seconds 60]

It starts its own shared server on loopback. The visitors speak Streamlit's web socket protocol from
one process, since thirty browsers would take the cores from the server. One real browser, if
`chromium` is installed, first times an edit from the click to the retrained matrix on screen.
"""

import argparse
import asyncio
import json
import random
import secrets
import shutil
import sys
import time
from collections import defaultdict
from urllib.parse import parse_qsl

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.common import server
from unischema.lesson.classroom import load_classroom
from unischema.ui.learn.address import OPTIONS, read_address
from unischema.ui.learn.steps import STEPS
from unischema.ui.serving import COOKIE

TIME_AN_EDIT = """async (cell) => {
    const isFact = () => cell.classList.contains("observed");
    const [was, began] = [isFact(), performance.now()];
    cell.dispatchEvent(new MouseEvent("click"));
    while (isFact() === was && performance.now() - began < 10000) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""  # noqa: E501
PAUSE = 2, 6
"""The least and the most seconds between two actions of a visitor."""
PATIENCE = 120


class Visitor:
    """One session, which checks that each answer shows its own choices and no one else's."""

    def __init__(self, connection: ClientConnection) -> None:
        self.connection = connection
        self.values = read_address({}).values
        self.query = self.component = self.fragment = self.page = ""
        self.asked = 0

    async def ask(self, **changes: str) -> str | None:
        """Open the page, or change something on it. Returns what went wrong."""
        self.values |= changes
        message = BackMsg()
        run = message.rerun_script
        run.page_name, run.page_script_hash, run.query_string = "learn", self.page, self.query
        if self.component:
            self.asked += 1
            request = {"values": self.values, "number": self.asked}
            run.fragment_id = self.fragment
            run.widget_states.widgets.add(
                id=f"$$STREAMLIT_INTERNAL_KEY_{self.component}__events",
                json_trigger_value=json.dumps([{"event": "request", "value": request}]),
            )
        await self.connection.send(message.SerializeToString())
        data = await asyncio.wait_for(self._answer(), PATIENCE)
        if data is None or data["problem"]:
            return "error"
        scene, expected = json.loads(data["scene"]), read_address(self.values)
        observed = load_classroom().edited(expected.lesson.edits).observed
        is_own = (
            data["values"] == self.values
            and dict(parse_qsl(self.query)) == expected.query
            and np.array_equal(scene.get("observed", observed), observed)
        )
        return None if is_own else "leak"

    async def _answer(self) -> dict | None:
        data, failed = None, False
        while True:
            message = ForwardMsg.FromString(await self.connection.recv(decode=False))
            kind, element = message.WhichOneof("type"), message.delta.new_element
            if kind == "script_finished":
                return None if failed else data
            if kind == "navigation":
                self.page = message.navigation.page_script_hash
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif element.WhichOneof("type") == "bidi_component":
                self.component, self.fragment = element.bidi_component.id, message.delta.fragment_id
                data = json.loads(element.bidi_component.json)
            failed |= element.WhichOneof("type") in ("exception", "alert")


def action(values: dict[str, str], chance: random.Random) -> tuple[str, dict[str, str]]:
    """Edits and seeds are each visitor's own, so that the server's cache helps little."""
    (kind,) = chance.choices(["edit", "step", "seed", "setting"], [4, 4, 1, 1])
    if kind == "edit":
        cell = f"{chance.randrange(20)}.{chance.randrange(8)}"
        edits = set(filter(None, values["edits"].split("_"))) ^ {cell}
        return kind, {"step": "2", "edits": "_".join(sorted(edits))}
    if kind == "step":
        return kind, {"step": chance.choice(list(STEPS))}
    if kind == "seed":
        return kind, {"seed": str(chance.randrange(1000))}
    name = chance.choice(["dim", "epochs", "negatives"])
    return kind, {name: str(chance.choice(OPTIONS[name].choices))}


def join(host: str) -> connect:
    cookie = {"Cookie": f"{COOKIE}={secrets.token_urlsafe(32)}"}
    return connect(
        f"ws://{host}/_stcore/stream", additional_headers=cookie, max_size=None, proxy=None
    )


async def warm_up(host: str) -> None:
    """The lecturer goes through the steps once, which compiles what is not compiled."""
    async with join(host) as connection:
        lecturer = Visitor(connection)
        for changes in [{}, *({"step": step} for step in STEPS)]:
            if fault := await lecturer.ask(**changes):
                raise SystemExit(f"The lecturer alone met a fault ({fault}) at {changes}.")


async def hold_class(host: str, visitors: int, seconds: float) -> tuple[dict, list[str]]:
    times, faults, end = defaultdict(list), [], time.monotonic() + seconds

    async def attend(number: int) -> None:
        chance = random.Random(number)
        await asyncio.sleep(chance.uniform(0, PAUSE[1]))
        async with join(host) as connection:
            visitor, kind, changes = Visitor(connection), "open", {}
            while time.monotonic() < end:
                began = time.perf_counter()
                faults.append(await visitor.ask(**changes))
                times[kind].append(time.perf_counter() - began)
                await asyncio.sleep(chance.uniform(*PAUSE))
                kind, changes = action(visitor.values, chance)

    ends = await asyncio.gather(*map(attend, range(visitors)), return_exceptions=True)
    return times, faults + ["error" for lost in ends if lost]


def edits_in_a_browser(host: str, chromium: str) -> list[float]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.route(lambda url: not url.startswith(f"http://{host}/"), lambda route: route.abort())
        page.goto(f"http://{host}/learn?step=2")
        cells = (page.locator(f'[data-cell="{row}.{row % 8}"]') for row in range(20))
        return [cell.evaluate(TIME_AN_EDIT) for cell in cells]


def report(name: str, times: list[float]) -> None:
    figures = "".join(f"{1000 * value:9.0f}" for value in np.percentile(times, [50, 95, 100]))
    print(f"{name:24}{len(times):7}{figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with server("--shared") as (host, process):
        asyncio.run(warm_up(host))
        print(f"{'milliseconds':24}{'count':>7}{'median':>9}{'95%':>9}{'most':>9}")
        if chromium := shutil.which("chromium"):
            report("edit, one browser", edits_in_a_browser(host, chromium))
        memory, busy = process.memory_info().rss, sum(process.cpu_times()[:2])
        times, faults = asyncio.run(hold_class(host, options.visitors, options.seconds))
        for kind, some in times.items():
            report(f"{kind}, {options.visitors} visitors", some)
        report("all answers", [one for some in times.values() for one in some])
        print(f"{faults.count('error')} errors, {faults.count('leak')} leaks of state")
        print(
            f"The server used {sum(process.cpu_times()[:2]) - busy:.1f} s of CPU, and went from "
            f"{memory / 1e6:.0f} to {process.memory_info().rss / 1e6:.0f} MB."
        )
    sys.exit(any(faults))


if __name__ == "__main__":
    main()
