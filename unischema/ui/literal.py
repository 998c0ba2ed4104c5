"""Users' text, shown as it is. `st.text`, table cells and select boxes need none of this."""

import html
import re
from collections.abc import Iterable


def markdown(text: object) -> str:
    """For anything that reads Markdown: captions, headings, labels, help, alerts and toasts.

    Backslashes do not stop links or arrows, so the text goes in a code span that it cannot close.

    >>> markdown("a_b `c`")
    '`` a_b `c` ``'
    """
    line = " ".join(str(text).splitlines())
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if line.strip() else ""


def sentence(text: str) -> str:
    """A message that may hold users' text, for Markdown: as prose if nothing in it is markup."""
    is_plain = re.fullmatch(r"[^\W\d_](?:[^\W_]|[ ,;'\"()%?]|[.:](?= |$)|\b-\b|\.\d)*", text)
    return text if is_plain else markdown(text)


def plotly(text: object, most: int | None = None) -> str:
    """For a chart's labels and hover text, cut to `most` characters if that is given."""
    # Plotly reads tags, `%{...}` in templates and `$...$`, and decodes entities after them.
    escaped = html.escape(shortened(str(text), most), quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "&#37;{")


def plotly_all(texts: Iterable[object], most: int | None = None) -> list[str]:
    return [plotly(text, most) for text in texts]


def shortened(text: str, most: int | None) -> str:
    return text if most is None or len(text) <= most else text[: most - 1] + "…"
