"""The commands' options and help. Training options come from the settings and the registry."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, NoReturn

from unischema import __version__
from unischema.cli.file_options import add_file_options
from unischema.errors import UnischemaError
from unischema.model.registry import COMPONENTS
from unischema.model.settings import OPTIMIZERS, PRESETS, Settings

_COMMON_SETTINGS = ("components", "optimizer", "dim", "epochs", "holdout", "seed", "threads")
_INPUTS = ("FILE", "TEXT", "MODEL", "MODEL_OR_RUN")
"""What the help calls the arguments that name something to read."""
_OUTPUT_HELP = (
    "write the table to a file: .tsv, .csv, .xlsx, .parquet, .json, .jsonl, or .facts, which keeps "
    "everything"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UnischemaError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")

    def _parse_optional(self, arg_string: str) -> Any:
        """Names such as `-x` and `->nsubj` are values. argparse has no public switch for that."""
        if arg_string.startswith("--") or arg_string in self._option_string_actions:
            return super()._parse_optional(arg_string)
        return None


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"unischema {__version__}")
        parser.exit()


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="unischema",
        description="Relation extraction with universal schemas. Alone, it opens the explorer.",
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="show the version"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, help: str, model: bool = False) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name, help=help, description=help, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if model:
            added.add_argument("model", metavar="MODEL", help="a file that `train` wrote")
        return added

    _app(command("app", "open the explorer"))
    _sentences(_files(command("facts", "print the facts as read")))
    _sentences(_extract(command("extract", "print a KB's facts and those found in text")))
    _train(_files(command("train", "train a model")))
    _predict(command("predict", "print unobserved facts, best first", model=True))
    _neighbors(command("neighbors", "print the nearest relations, pairs or entities", model=True))
    _explain(command("explain", "print the terms of a fact's score", model=True))
    _implications(command("implications", "print which relations imply which", model=True))
    _evaluate(command("evaluate", "compare models and rankings against judgments"))
    suspects = _files(
        command("suspects", "print the observed facts that are likeliest to be errors")
    )
    suspects.add_argument("--top", type=int, default=100, metavar="K", help="0 for all")
    for name, added in commands.choices.items():
        if name not in ("app", "train"):
            added.add_argument("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)

    first = arguments[0] if arguments else "--port"
    opens_app = first.startswith("--") and first not in ("--help", "--version")
    options = parser.parse_args(["app", *arguments] if opens_app else arguments)
    if options.command != "train" and getattr(options, "output", None) is not None:
        from unischema.facts.writing import check_output

        # Now, so that a slip does not cost the wait.
        check_output(options.output, _inputs(commands.choices[options.command], options))
    return options


def _inputs(command: argparse.ArgumentParser, options: argparse.Namespace) -> Iterator[str]:
    """The files and folders that a command reads."""
    for action in command._actions:
        if action.metavar in _INPUTS and action.dest != "output":
            value = getattr(options, action.dest) or []
            yield from [value] if isinstance(value, str) else value


def _app(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, metavar="N", help="by default, the first free one from 8501")
    add("--workspace", metavar="DIR", help="where data sets, runs and judgments are kept")
    add("--no-browser", dest="browser", action="store_false", help="do not open a browser")
    add("--address", default="127.0.0.1", help="the address to listen on, to serve others")
    add(
        "--host",
        dest="hosts",
        action="append",
        default=[],
        metavar="NAME",
        help="a name that others reach it by",
    )
    add("--shared", action="store_true", help="a private workspace per visitor, even on loopback")


def _files(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("files", nargs="+", metavar="FILE", help="tables or graphs, merged")
    add_file_options(parser)
    return parser


def _sentences(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sentences", action="store_true", help="print each fact with its sentences, a row each"
    )


def _extract(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    add = parser.add_argument
    add("texts", nargs="+", metavar="TEXT", help="documents: files, folders, zips or tables")
    add("--kb", required=True, metavar="FILE", help="the known facts")
    add("--entities", metavar="FILE", help="a table of entities and aliases")
    add("--spacy", metavar="PIPELINE", help="a spaCy pipeline or its folder, for dependency paths")
    add_file_options(parser, ("columns", "header", "encoding"))
    return parser


def _train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", "-o", required=True, metavar="MODEL", help="the model file to write")
    add("--preset", default="default", help="see below; other options override it")
    add("--judgments", metavar="FILE", help="judgments to learn from, true and false")
    add("--attributes", metavar="FILE", help="entity attributes, for the factorization machine")
    add("--search", type=float, metavar="SECONDS", help="first look for good settings this long")
    common, expert = (
        parser.add_argument_group("settings"),
        parser.add_argument_group("expert settings"),
    )
    for setting in fields(Settings):
        about = setting.metadata
        (common if setting.name in _COMMON_SETTINGS else expert).add_argument(
            f"--{setting.name.replace('_', '-')}",
            type=about["type"],
            metavar={int: "N", float: "X", str: "TEXT"}[about["type"]],
            help=about["help"] + (f" Default {setting.default}." if setting.default else ""),
        )
    lists = {
        "components": {f"{c.name} ({c.letter})": c.sentence for c in COMPONENTS.values()},
        "optimizers": OPTIMIZERS,
        "presets": {name: preset.sentence for name, preset in PRESETS.items()},
    }
    parser.epilog = "\n\n".join(
        "\n".join(
            [f"{title}:", *(f"  {key:{max(map(len, rows))}}  {text}" for key, text in rows.items())]
        )
        for title, rows in lists.items()
    )


def _predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--relation", dest="relations", action="append", default=[], metavar="R", help="repeatable")
    add("--kind", choices=("kb", "text"), help="only KB relations, or only patterns")
    add("--subject", metavar="E")
    add("--object", metavar="E")
    add("--entity", metavar="E", help="in any slot")
    add(
        "--candidates",
        metavar="FILE",
        help="pairs to rank, each with any patterns, or facts to score",
    )
    add("--threshold", type=float, metavar="P", help="the least probability to print")
    add(
        "--top",
        type=int,
        metavar="K",
        help="per relation; 0 for all. By default all that reach a threshold, and otherwise 1,000, "
        "or 10 of a pattern that --relation does not name",
    )
    add("--judgments", metavar="FILE", help="verdicts that correct the list at once, and leave it")
    add(
        "--completeness",
        type=float,
        metavar="C",
        help="the share of true facts that the KB records; by default it is estimated",
    )
    add("--evidence", action="store_true", help="add each pair's observed facts and sentences")


def _neighbors(parser: argparse.ArgumentParser) -> None:
    of = parser.add_mutually_exclusive_group(required=True)
    of.add_argument("--relation", metavar="R")
    of.add_argument("--pair", nargs="+", metavar="E")
    of.add_argument("--entity", metavar="E")
    parser.add_argument("--top", type=int, default=10, metavar="K")
    parser.add_argument("--min-support", type=int, metavar="N", help="the fewest facts to list one")


def _explain(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="SUBJECT")
    add("relation", metavar="RELATION")
    add("others", nargs="*", metavar="OBJECT", help="and any further arguments")
    add(
        "--pattern",
        dest="patterns",
        action="append",
        default=[],
        metavar="P",
        help="count it as observed",
    )
    add("--without", action="append", default=[], metavar="R", help="leave an observed fact out")


def _implications(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--relation", metavar="R", help="as the premise or the conclusion")
    parser.add_argument("--top", type=int, default=20, metavar="K", help="0 for all")


def _evaluate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", metavar="MODEL_OR_RUN", help="model files, or tables of scored facts")
    add("--judgments", required=True, metavar="FILE", help="subject, relation, object, label")
    add("--candidates", metavar="FILE", help="the pairs that models rank")
