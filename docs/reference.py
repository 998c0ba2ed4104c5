"""Writes reference.md from the docstrings of the public names: python docs/reference.py"""

import inspect
from dataclasses import fields
from itertools import groupby
from pathlib import Path
from typing import Any

import docstring_parser

import unischema

SECTIONS = {
    "facts": "Facts",
    "training": "Training",
    "model": "Models",
    "analysis.review": "Error analysis",
    "analysis": "Asking a model",
    "charts": "Charts",
    "": "Everything else",
}
OPENING = """# Python reference

Every name here is in `unischema` itself. [The Python guide](python.md) shows them at work.
This page is written from the docstrings, by `python docs/reference.py`.
"""


def page() -> str:
    def section(name: str) -> int:
        home = getattr(unischema, name).__module__.removeprefix("unischema.")
        return next(i for i, prefix in enumerate(SECTIONS) if home.startswith(prefix))

    parts = [OPENING]
    for place, names in groupby(sorted(unischema.__all__, key=section), section):
        parts.append(f"## {list(SECTIONS.values())[place]}\n")
        parts += [entry(name, getattr(unischema, name)) for name in names]
    return "\n".join(parts)


def parsed(thing: Any) -> docstring_parser.Docstring:
    text = (inspect.getdoc(thing) or "").partition(">>>")[0]
    return docstring_parser.parse(text, docstring_parser.DocstringStyle.GOOGLE)


def entry(name: str, thing: Any) -> str:
    doc, lines = parsed(thing), [f"### {name}"]
    if inspect.isfunction(thing):
        lines.append(f"`{name}{bare_signature(thing)}`")
    lines.append(doc.description.strip())
    items = [(item.arg_name, item.description) for item in doc.params]
    if thing is unischema.Settings:
        items = [(f"{f.name}={f.default!r}", f.metadata["help"]) for f in fields(thing)]
    # Neighbours with one description, such as "As in `train`", share a line.
    for text, same in groupby(items, lambda item: " ".join(item[1].split())):
        lines.append(f"- {', '.join(f'`{item[0]}`' for item in same)}: {text}")
    if doc.returns:
        lines.append(f"- **Returns:** {' '.join(doc.returns.description.split())}")
    return "\n\n".join(lines).replace("\n\n- ", "\n- ").replace("\n- ", "\n\n- ", 1) + "\n"


def bare_signature(function: Any) -> str:
    """Without annotations, and without the addresses in the text of a default function."""

    def bare(parameter: inspect.Parameter) -> inspect.Parameter:
        default = ... if inspect.isfunction(parameter.default) else parameter.default
        return parameter.replace(annotation=parameter.empty, default=default)

    parameters = map(bare, inspect.signature(function).parameters.values())
    return str(inspect.Signature(list(parameters))).replace("=Ellipsis", "=...")


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8")
