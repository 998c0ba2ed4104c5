"""Users' text in a chart's labels and hover text, shown as it is."""

import html
from collections.abc import Iterable


def escaped(text: object, most: int | None = None) -> str:
    """The text, cut to `most` characters if that is given, with nothing that Plotly would read."""
    # Plotly reads tags, `%{...}` in templates and `$...$`, and decodes entities after them.
    plain = html.escape(shortened(str(text), most), quote=False)
    return plain.replace("$", "&#36;").replace("%{", "&#37;{")


def all_escaped(texts: Iterable[object], most: int | None = None) -> list[str]:
    return [escaped(text, most) for text in texts]


def shortened(text: str, most: int | None) -> str:
    return text if most is None or len(text) <= most else text[: most - 1] + "…"
