"""Whether a connection over loopback comes from the account that runs the server."""

import ipaddress
import os
import platform
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

Address = tuple[str, int]

_TABLES = [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]
_ROOT = 0
"""Root can read the workspace anyway, and some tunnels and container runtimes connect as root."""
_READINGS = 3
"""The kernel's table can skip a row when it changes during a reading."""


def is_own_connection(client: Address | None, server: Address) -> bool:
    """Whether this account owns the socket at `client` that is connected to `server`.

    Where the `client` is not known, it must own every socket that is connected to `server`.
    """
    is_own = _by_kernel_table if sys.platform == "linux" else _by_own_processes
    return is_own(client and _plain(client), _plain(server))


def _by_kernel_table(client: Address | None, server: Address) -> bool:
    """Linux names each socket's owner, even where psutil may not look, as in an SSH session."""
    owners: set[int] = set()
    for _ in range(_READINGS):
        sockets = list(_kernel_sockets())
        owners |= {
            owner
            for local, remote, owner in sockets
            if remote == server and client in (local, None)
        }
        if client and owners:
            break
    if owners:
        return owners <= {os.geteuid(), _ROOT}
    # Under WSL the browser's socket may be on the Windows side, and some sandboxes list none.
    return not sockets or "microsoft" in platform.release().lower()


def _kernel_sockets() -> Iterator[tuple[Address, Address, int]]:
    """The local address, the remote address and the owner's id of each open TCP socket."""
    for table in _TABLES:
        with suppress(OSError):  # there is no IPv6, or no /proc
            for line in table.read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, owner, _, inode, *_ = line.split()
                if inode != "0":  # a closed socket lingers as root's
                    yield _decoded(local), _decoded(remote), int(owner)


def _decoded(text: str) -> Address:
    """The table writes an address as 32-bit words in the machine's byte order."""
    host, port = text.split(":")
    words = [int(host[at : at + 8], 16) for at in range(0, len(host), 8)]
    return _plain((struct.pack(f"={len(words)}I", *words), int(port, 16)))


def _by_own_processes(client: Address | None, server: Address) -> bool:
    """On macOS and Windows, an account may list the connections of its own processes."""
    me = psutil.Process()
    wanted = {client} if client else {remote for local, remote in _ends(me) if local == server}
    account = me.username()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if wanted and process.username() == account:
                wanted -= {local for local, remote in _ends(process) if remote == server}
                if not wanted:
                    return True
    return False


def _ends(process: psutil.Process) -> Iterator[tuple[Address, Address]]:
    for connection in process.net_connections("tcp"):
        if connection.laddr and connection.raddr:
            yield _plain(connection.laddr), _plain(connection.raddr)


def _plain(address: tuple[str | bytes, int]) -> Address:
    """An IPv6 socket spells an IPv4 address its own way."""
    host = ipaddress.ip_address(address[0])
    return str(getattr(host, "ipv4_mapped", None) or host), address[1]
