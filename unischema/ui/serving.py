"""Who may reach the server, and whether it is shared with visitors."""

import ipaddress
import os
from pathlib import Path

import streamlit as st

ROUTER = Path(__file__).with_name("router.py")
"""It has no `pages` folder beside it, or Streamlit would run a linked page without it."""
SHARED_VARIABLE = "UNISCHEMA_SHARED"
COOKIE = "unischema_visitor"


def is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_shared() -> bool:
    """Whether anyone but this machine's user may be visiting."""
    # To Streamlit, no address means every interface, and no host names mean any.
    names = [st.get_option("server.address"), *(st.get_option("server.allowedHosts") or [""])]
    forced = os.environ.get(SHARED_VARIABLE, "").lower() not in ("", "0", "false", "no")
    return forced or not all(name and is_local(name) for name in names)
