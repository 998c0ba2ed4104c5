import select
import socket
from functools import cache

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from unischema import Facts, train
from unischema.facts.synthetic import synthetic_world

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


NO_CONNECTIONS = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        place = arguments[1]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        place = arguments[:2]
    else:
        return
    if isinstance(place, tuple) and place[0] not in ("127.0.0.1", "localhost", "::1"):
        with open({log!r}, "a") as log:
            print(place[0], file=log)
        raise OSError("no network in this test")

sys.addaudithook(refuse)
for name in ("http_proxy", "https_proxy", "all_proxy"):
    os.environ[name] = os.environ[name.upper()] = {proxy!r}
os.environ["no_proxy"] = os.environ["NO_PROXY"] = ""
os.environ.pop("CI", None)  # some libraries report home only outside CI
"""


class Network:
    """Stands in for the network of a process that runs `prelude` first.

    Native code is sent to a proxy that never answers. Python's own sockets are stopped before they
    leave loopback.
    """

    def __init__(self, proxy, log):
        self.proxy, self.log = proxy, log
        self.address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        self.prelude = NO_CONNECTIONS.format(log=str(log), proxy=self.address)

    def attempts(self):
        found = self.log.read_text().split() if self.log.exists() else []
        while select.select([self.proxy], [], [], 0)[0]:
            with self.proxy.accept()[0] as connection:
                connection.settimeout(5)
                found.append(connection.recv(200).decode("latin-1").partition("\r")[0])
        return found


@pytest.fixture
def network(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        yield Network(proxy, tmp_path_factory.mktemp("network") / "attempts")


@pytest.fixture(scope="session")
def facts_of():
    """Facts from rows of subject, relation and objects. A relation with an X is a pattern."""

    def build(*rows):
        width = max(map(len, rows))
        frame = pd.DataFrame([(*row, "", "")[:width] for row in rows])
        frame.columns = ["subject", "relation", "object", "arg3"][: frame.shape[1]]
        is_text = frame["relation"].str.contains("X|path#")
        return Facts.from_frame(frame.assign(kind=is_text.map({True: "text", False: "kb"})))

    return build


@pytest.fixture(scope="session")
def small_world():
    return synthetic_world(5000, seed=1)


@pytest.fixture(scope="session")
def model_of(small_world):
    """A model of the small world, trained once for each choice of settings."""
    return cache(lambda **options: train(small_world.facts, **options))


@pytest.fixture(scope="session")
def clubs():
    """A graph with no text: people in clubs, who know their clubmates and live in its town."""
    rows = []
    for person in range(120):
        club = person % 12
        rows += [(f"p{person}", "member of", f"club{club}")]
        rows += [(f"p{person}", "lives in", f"town{club // 2}")]
        rows += [
            (f"p{person}", "knows", f"p{(person + step) % 120}") for step in (12, -12, 24, -24)
        ]
    return pd.DataFrame(rows, columns=["subject", "relation", "object"])
