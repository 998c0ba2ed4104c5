"""Starting the explorer from the command line."""

import os
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import click
from streamlit.web import cli

from unischema.bundle import bundled
from unischema.errors import UnischemaError
from unischema.ui.serving import SHARED_VARIABLE, is_local
from unischema.workspace.store import FOLDER_VARIABLE, Workspace
from unischema.workspace.visitors import UPLOAD_MEGABYTES

_USUAL_PORTS = range(8501, 8601)
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_EVERYWHERE = ("0.0.0.0", "::")


def launch(
    port: int | None = None,
    workspace: str | Path | None = None,
    browser: bool = True,
    address: str = "127.0.0.1",
    hosts: Sequence[str] = (),
    shared: bool = False,
) -> None:
    """Serve the explorer until interrupted.

    `hosts` are the names under which others reach it. With any of them, or an `address` other than
    loopback, it is shared: each visitor gets a private workspace.
    """
    hosts = [_host_name(host) for host in hosts]
    os.environ[FOLDER_VARIABLE] = str(Workspace(workspace).folder)
    if shared:
        os.environ[SHARED_VARIABLE] = "1"
    port = _free_port(address, port)
    reachable = "localhost" if address in (*_EVERYWHERE, "127.0.0.1") else address
    named = f"[{reachable}]" if ":" in reachable else reachable
    allowed = [*_LOCAL_HOSTS, reachable, *hosts] if hosts or is_local(address) else ["*"]
    threading.Thread(
        target=_announce, args=[reachable, port, f"http://{named}:{port}", browser], daemon=True
    ).start()
    options = [f"--server.address={address}", f"--server.port={port}"]
    options += [f"--server.allowedHosts={host}" for host in allowed]
    options += ["--logger.hideWelcomeMessage=true", "--logger.level=warning"]
    if shared or not all(map(is_local, [address, *allowed])):
        options.append(f"--server.maxUploadSize={UPLOAD_MEGABYTES}")
    with suppress(click.Abort):  # Ctrl+C
        cli.main(["run", str(bundled("app.py")), *options], "streamlit", standalone_mode=False)


def _host_name(given: str) -> str:
    """The name alone, from `name`, `name:port` or a whole address as a browser shows it."""
    if given.count(":") > 1 and "[" not in given and "/" not in given:  # a bare IPv6 address
        return given
    with suppress(ValueError):
        if name := urlsplit(given if "//" in given else f"//{given}").hostname:
            return name
    raise UnischemaError(f"{given!r} is not a host name. Give one such as teach.example.edu.")


def _free_port(address: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [*_USUAL_PORTS, 0] if wanted is None else [wanted]:
        try:
            with socket.create_server((address, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
    where = address if wanted is None else f"port {wanted} of {address}"
    raise UnischemaError(f"Cannot listen on {where}: {cause}. Choose another port or address.")


def _announce(address: str, port: int, url: str, browser: bool) -> None:
    while True:
        try:
            socket.create_connection((address, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.05)
    print(f"unischema is running at {url} (Ctrl+C stops it).", file=sys.stderr, flush=True)
    if browser:
        webbrowser.open(url)
