"""A private server answers its own account alone."""

import http.client
import os
import socket
import sys

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from unischema.ui import accounts

OTHER = 54321
STREAMLIT_RUN = """
import os, sys
from streamlit.web import cli
from unischema.bundle import bundled
os.environ["UNISCHEMA_WORKSPACE"] = sys.argv[2]
cli.main(["run", str(bundled("app.py")), "--server.port", sys.argv[1]])
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads the kernel's table")
as_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root can act as another account"
)


def connected(port, account=None):
    """A socket belongs to the account that made it."""
    if account is None:
        return socket.create_connection(("127.0.0.1", port))
    os.seteuid(account)
    try:
        made = socket.socket()
    finally:
        os.seteuid(0)
    made.connect(("127.0.0.1", port))
    return made


def status(server, account=None, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    with connected(server.port, account) as connection.sock:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def opens_a_session(server, account=None):
    url = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    try:
        with connect(url, sock=connected(server.port, account), origin=server.url):
            return True
    except InvalidStatus:
        return False


@as_root
def test_another_account_is_refused_under_streamlit_run(serve):
    server = serve(launch=STREAMLIT_RUN)
    assert status(server) == status(server, **{"X-Forwarded-For": "127.0.0.1"}) == 200
    assert opens_a_session(server) and not opens_a_session(server, OTHER)
    assert status(server, OTHER) == status(server, OTHER, "/media/any.csv") == 403
    with connected(server.port) as owners:  # a header cannot borrow the owner's connection
        claimed = "{}:{}".format(*owners.getsockname())
        assert status(server, OTHER, **{"X-Forwarded-For": claimed}) == 403


@as_root
@pytest.mark.parametrize(
    "options", [{"shared": True}, {"prelude": "import os; os.environ['UNISCHEMA_ANY_ACCOUNT']='1'"}]
)
def test_a_server_that_is_opened_on_purpose_admits_other_accounts(serve, options):
    assert opens_a_session(serve(**options), OTHER)


@pytest.fixture(params=["127.0.0.1", "::1"])
def ends(request):
    """The client's and the server's address of an open connection."""
    family = socket.AF_INET6 if ":" in request.param else socket.AF_INET
    try:
        listening = socket.create_server((request.param, 0), family=family)
    except OSError:
        pytest.skip("there is no IPv6 here")
    server = listening.getsockname()[:2]
    with listening, socket.create_connection(server) as client, listening.accept()[0]:
        yield client.getsockname()[:2], server


@pytest.mark.parametrize(
    "is_own", [pytest.param(accounts._by_kernel_table, marks=on_linux), accounts._by_own_processes]
)
def test_each_way_finds_an_own_connection_and_no_other(is_own, ends, monkeypatch):
    monkeypatch.setattr(accounts.platform, "release", lambda: "not WSL")
    client, server = ends
    assert is_own(client, server) and is_own(None, server)
    assert not is_own((client[0], 1), server)


@on_linux
@pytest.mark.parametrize(
    ("owner", "inode", "admitted"), [(1000, 7, True), (1001, 7, False), (0, 7, True), (0, 0, False)]
)
def test_the_kernel_table_names_the_owner(tmp_path, monkeypatch, owner, inode, admitted):
    host = f"{socket.htonl(0x7F000001):08X}"
    (table := tmp_path / "tcp").write_text(
        "sl local_address rem_address st queues timer retrnsmt uid timeout inode\n"
        f"0: {host}:2135 {host}:C350 01 0:0 0:0 0 1000 0 5\n"
        f"1: {host}:C350 {host}:2135 01 0:0 0:0 0 {owner} 0 {inode}\n"
    )
    monkeypatch.setattr(accounts, "_TABLES", [table, tmp_path / "absent"])
    monkeypatch.setattr(accounts.platform, "release", lambda: "not WSL")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert accounts.is_own_connection(("127.0.0.1", 50000), ("127.0.0.1", 8501)) == admitted
