"""Private, bounded workspaces for the visitors of a shared server."""

import hashlib
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from unischema.errors import UnischemaError
from unischema.facts.reading.limits import limit_unpacking
from unischema.workspace.files import bytes_in
from unischema.workspace.jobs import JOBS
from unischema.workspace.memo import MEMOS
from unischema.workspace.store import Workspace

# Enough for a class on one modest machine. docs/serving.md states them to hosts.
BYTES_EACH, BYTES_IN_ALL = 1_000_000_000, 30_000_000_000
RECORD_BYTES = 50_000_000
MOST_VISITORS = 2_000
DAYS_KEPT = 30
EXPIRY_CHECK_SECONDS = 3600
UPLOAD_MEGABYTES, UNPACKED_BYTES = 100, BYTES_EACH
JOB_SECONDS, JOBS_EACH = 600, 3


def visitor_workspace(root: Path, token: str) -> Workspace:
    """The workspace that a secret token opens. The folder's name does not give the token away."""
    limit_unpacking(UNPACKED_BYTES)  # on a shared server, every file comes from a visitor
    visitors = root.expanduser() / "visitors"
    folder = visitors / hashlib.sha256(token.encode()).hexdigest()[:32]
    if not folder.exists():
        remove_expired(root)
        if len(list(visitors.glob("*"))) >= MOST_VISITORS:
            raise UnischemaError(
                f"This server already keeps {MOST_VISITORS:,} visitors' workspaces. Tell its host."
            )

    def check_room() -> None:
        if bytes_in(folder) > BYTES_EACH:
            raise UnischemaError(
                f"This would take your workspace past its {BYTES_EACH / 1e6:,.0f} MB. "
                "Delete a run or a data set first."
            )
        if bytes_in(visitors) > BYTES_IN_ALL:
            raise UnischemaError("The server's storage is full. Delete a run, or tell its host.")

    workspace = Workspace(folder, check_room=check_room, record_bytes=RECORD_BYTES)
    with suppress(OSError):
        folder.touch()
    return workspace


def keep_removing_expired(root: Path) -> NoReturn:
    """For a thread of a shared server, on which nobody new may arrive for months."""
    while True:
        remove_expired(root)
        time.sleep(EXPIRY_CHECK_SECONDS)


def remove_expired(root: Path) -> None:
    """Delete the workspaces unvisited for `DAYS_KEPT`, or for a day if they hold nothing."""
    for folder in (root.expanduser() / "visitors").glob("*"):
        with suppress(OSError):
            days = DAYS_KEPT if any(folder.glob("files/*")) else 1
            if time.time() - folder.stat().st_mtime > days * 24 * 3600:
                # The same cookie may return, and its new data sets reuse the old ids.
                JOBS.forget_all(folder)
                for memo in MEMOS:
                    memo.forget_all(folder)
                shutil.rmtree(folder)
