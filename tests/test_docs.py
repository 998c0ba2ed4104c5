"""The manual's and the docstrings' examples run, and its links lead somewhere."""

import doctest
import inspect
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

import unischema
from docs import reference
from unischema import load_sample, read_facts
from unischema.cli import main
from unischema.facts.export import to_tsv

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNISCHEMA_WORKSPACE", str(tmp_path / "workspace"))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run_and_find_something(page, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
    assert "Empty DataFrame" not in capsys.readouterr().out


def test_command_examples_run(capfd):
    Path("facts.tsv").write_bytes(to_tsv(load_sample("wordnet").to_frame()))
    (block,) = blocks(ROOT / "docs/commands.md", "sh")
    for line in block.splitlines():
        assert main(shlex.split(line.partition(" > ")[0])[1:]) == 0
    assert "\tcontribution\n" in capfd.readouterr().out
    assert list(read_facts("found.xlsx").relations) == ["part of"]


@pytest.mark.parametrize(
    "source",
    [
        path
        for path in sorted((ROOT / "unischema").rglob("*.py"))
        if ">>>" in path.read_text("utf-8")
    ],
    ids=lambda path: path.name,
)
def test_docstring_examples_hold(source):
    module = import_module(".".join(source.relative_to(ROOT).with_suffix("").parts))
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed


def test_the_reference_is_what_the_docstrings_give():
    written = (ROOT / "docs/reference.md").read_text("utf-8")
    assert written == reference.page(), "Run python docs/reference.py"


def test_every_public_function_documents_its_parameters_and_result():
    for name in unischema.__all__:
        if inspect.isfunction(function := getattr(unischema, name)):
            doc, signature = reference.parsed(function), inspect.signature(function)
            documented = {item.arg_name.lstrip("*") for item in doc.params}
            assert documented == set(signature.parameters), name
            assert bool(doc.returns) == (signature.return_annotation is not None), name


def test_the_manual_uses_only_the_flat_names():
    for page in PAGES:
        text = page.read_text("utf-8") if page.name != "architecture.md" else ""
        used = set(re.findall(r"(?<![\w/-])unischema\.(\w+)", text))
        assert used <= {*unischema.__all__, "__version__"}, page.name


def test_links_lead_to_files():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text("utf-8"))
    ]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []
