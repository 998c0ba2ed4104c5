import csv
import io
import os
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from unischema import explain, load_model, neighbors, predict, suspects, train
from unischema.cli import main
from unischema.facts.export import to_tsv
from unischema.facts.reading import read_table
from unischema.facts.samples import example_documents

FACT = ["subject", "relation", "object"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_world):
    folder = tmp_path_factory.mktemp("cli")
    (folder / "facts.tsv").write_bytes(to_tsv(small_world.facts.to_frame()))
    (folder / "judged.tsv").write_bytes(to_tsv(small_world.unobserved[FACT].assign(label=1)))
    assert (
        main(["train", f"{folder}/facts.tsv", "--output", f"{folder}/model", "--epochs", "4"]) == 0
    )
    (folder / "subjects.tsv").write_text("subject\nAda\nBo\n")
    (folder / "cut").write_bytes((folder / "model").read_bytes()[:5000])
    return folder


@pytest.fixture
def run(folder, capfd, monkeypatch):
    monkeypatch.chdir(folder)

    def command(*arguments):
        capfd.readouterr()
        assert main(list(map(str, arguments))) == 0
        text = io.StringIO(capfd.readouterr().out)
        return pd.read_csv(text, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)

    return command


def test_facts_prints_what_it_read(run, small_world):
    assert run("facts", "facts.tsv").equals(small_world.facts.to_frame())


def test_predict_chooses_by_relation_top_and_threshold(run):
    found = run(
        "predict", "model", "--relation", "founder of", "--relation", "owned by", "--top", 3
    )
    assert list(found.columns) == [*FACT, "score", "probability"]
    assert found["relation"].value_counts().to_dict() == {"founder of": 3, "owned by": 3}
    assert 0.7 <= run("predict", "model", "--threshold", 0.7)["probability"].min() < 0.75


def test_predict_takes_judgments_and_a_completeness(run, folder, capfd):
    first = run("predict", "model", "--kind", "kb", "--top", 0)
    fuller = run("predict", "model", "--kind", "kb", "--top", 0, "--completeness", 0.95)
    assert fuller["probability"].sum() < first["probability"].sum() / 2
    (folder / "wrong.tsv").write_bytes(to_tsv(first[FACT][:400:10].assign(label=0)))
    after = run("predict", "model", "--kind", "kb", "--top", 0, "--judgments", "wrong.tsv")
    assert len(after) == len(first) - 40
    assert after["probability"][:400].mean() < 0.15 < 0.5 < first["probability"][:400].mean()
    assert main(["predict", "model", "--completeness", "0"]) == 2
    assert "above 0" in capfd.readouterr().err


def test_an_empty_result_still_has_its_header(run):
    found = run("predict", "model", "--kind", "text", "--relation", "owned by")
    assert found.shape == (0, 5)


def test_an_explanation_sums_to_the_predicted_score(run):
    best = run("predict", "model", "--kind", "kb", "--top", 1).iloc[0]
    terms = run("explain", "model", *best[FACT])
    assert list(terms.columns) == ["component", "reason", "contribution"]
    assert terms["contribution"].sum() == pytest.approx(best["score"], abs=1e-4)


def test_neighbors_implications_and_suspects_print_their_columns(run, small_world):
    subject, _, object, _ = small_world.facts.to_frame().iloc[0]
    for option in (["--relation", "owned by"], ["--pair", subject, object], ["--entity", subject]):
        assert run("neighbors", "model", *option)["similarity"].is_monotonic_decreasing
    columns = ["premise", "conclusion", "strength", "reverse_strength", "support"]
    assert list(run("implications", "model", "--relation", "founder of").columns) == columns
    assert len(run("suspects", "facts.tsv", "--top", 5)) == 5


def test_a_model_and_its_printed_ranking_evaluate_alike(run, folder, small_world):
    pairs = small_world.unobserved[["subject", "object"]].drop_duplicates()
    (folder / "pairs.tsv").write_bytes(to_tsv(pairs))
    (folder / "run.tsv").write_bytes(to_tsv(run("predict", "model", "--candidates", "pairs.tsv")))
    table = run(
        "evaluate", "model", "run.tsv", "--judgments", "judged.tsv", "--candidates", "pairs.tsv"
    )
    assert table["model"].tolist() == pytest.approx(table["run"].tolist())
    assert table["model"].iloc[-1] > 0.5


def test_extracted_facts_train_and_their_sentences_reach_the_predictions(run, folder):
    documents, kb, entities = example_documents()
    found = run("extract", documents, "--kb", kb, "--entities", entities, "--sentences")
    (folder / "found.tsv").write_bytes(to_tsv(found))
    assert main(["train", "found.tsv", "-o", "text", "--holdout", "0", "--epochs", "5"]) == 0
    assert load_model(folder / "text").calibration is None
    best = run("predict", "text", "--kind", "kb", "--top", 2, "--evidence")
    assert "probability" not in best
    assert any(sentence in best["sentences"].sum() for sentence in found["sentence"] if sentence)


@pytest.mark.parametrize(
    "arguments",
    [
        "facts facts.tsv",
        "predict model --kind kb",
        "predict model --top 1 --evidence",
        "neighbors model --relation 'owned by'",
        "explain model Ada 'owned by' Bo",
        "implications model",
        "evaluate model --judgments judged.tsv",
    ],
)
def test_output_holds_what_would_be_printed(run, arguments, tmp_path, capfd, monkeypatch):
    assert main(shlex.split(arguments)) == 0
    printed = capfd.readouterr().out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)  # a file is not cut to a screenful
    for name in ("out.tsv", "out.facts"):
        assert main([*shlex.split(arguments), "--output", str(tmp_path / name)]) == 0
    assert not capfd.readouterr().out
    assert (tmp_path / "out.tsv").read_text("utf-8") == printed
    assert read_table(tmp_path / "out.facts").shape == read_table(tmp_path / "out.tsv").shape


def test_every_command_reads_a_facts_file(run, folder):
    documents, kb, entities = map(str, example_documents())
    assert main(["facts", kb, "-o", "kb.facts"]) == 0
    extract = ["extract", documents, "--kb", "kb.facts", "--entities", entities]
    assert main([*extract, "-o", "all.facts"]) == 0
    assert run("facts", "all.facts", "--sentences").equals(run(*extract, "--sentences"))
    assert main(["train", "all.facts", "-o", "all", "--holdout", "0", "--epochs", "2"]) == 0
    assert len(load_model(folder / "all").facts.aliases)
    assert main(["train", "all.facts", "-o", "all.facts"]) == 2
    assert len(run("predict", "all", "--candidates", "kb.facts")) == len(run("facts", kb))

    for name in ("ranked.facts", "ranked.tsv"):
        assert main(["predict", "model", "--kind", "kb", "-o", name]) == 0
    table = run("evaluate", "ranked.facts", "ranked.tsv", "--judgments", "judged.tsv")
    assert table["ranked.facts"].tolist() == table["ranked.tsv"].tolist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tarin", "invalid choice"),
        ("facts nothing.tsv", "nothing.tsv"),
        ("train facts.tsv", "--output"),
        ("train facts.tsv -o m --dim many", "--dim"),
        ("train facts.tsv -o m --components Z", "not known"),
        ("train facts.tsv -o m --attributes judged.tsv", "Add Q"),
        ("train facts.tsv -o facts.tsv", "is not a model"),
        ("train facts.tsv -o nowhere/m", "folder that exists"),
        ("facts facts.tsv -o facts.tsv", "also read as an input"),
        ("predict model --judgments judged.tsv -o ./judged.tsv", "also read as an input"),
        ("extract . --kb facts.tsv -o subjects.tsv", "also read as an input"),
        ("predict model -o found.doc", "End it with one of .tsv"),
        ("suspects facts.tsv -o nowhere/found.tsv", "folder that exists"),
        ("facts cut", "cut short"),
        ("predict facts.tsv", "not a whole unischema model"),
        ("evaluate cut --judgments judged.tsv", "cut short"),
        ("predict model --relation founder", "Did you mean"),
        ("neighbors model", "--relation"),
        ("facts model", "is a model"),
        ("train facts.tsv -o m --judgments nothing.tsv", "nothing.tsv"),
        ("train facts.tsv -o m --preset machine --attributes nothing.tsv", "nothing.tsv"),
        ("train facts.tsv -o m --search -1", "seconds"),
        ("suspects facts.tsv --top -1", "0 for all"),
        ("extract nothing.txt --kb facts.tsv", "nothing.txt"),
        ("evaluate model --judgments facts.tsv", "header such as subject,relation,object,label"),
        ("predict model --candidates subjects.tsv", "no objects"),
        ("predict model --subject -x", "no entity '-x'"),
    ],
)
def test_a_mistake_exits_2_with_one_line(run, capfd, arguments, cause):
    assert main(arguments.split()) == 2
    output, message = capfd.readouterr()
    assert not output
    assert cause in message
    assert message.count("\n") == 1


def test_a_terminal_gets_an_aligned_screenful(run, capfd, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["predict", "model"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert len(lines) == 41
    assert len({len(line) for line in lines}) == 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_model_never_replaces_a_pipe_or_device(run, folder):
    os.mkfifo(folder / "pipe")
    assert main(["train", "facts.tsv", "-o", "pipe"]) == 2
    assert (folder / "pipe").is_fifo()


def test_a_name_may_start_with_a_dash(run, capfd):
    assert len(run("explain", "model", "-x", "owned by", "->y", "--pattern", "-nsubj"))


def test_names_that_match_nothing_are_reported(run, folder, capfd):
    (folder / "new.csv").write_text("subject,relation,object,label\nAda,owned by,Bo,1\nAda,r,Bo,1")
    assert main(["predict", "model", "--candidates", "new.csv"]) == 0
    assert "never saw: 2, such as 'Ada'" in capfd.readouterr().err
    assert main(["evaluate", "model", "--judgments", "new.csv"]) == 0
    assert "relations that training never saw: 1, such as 'r'" in capfd.readouterr().err


def test_names_pass_through_an_ascii_locale(folder):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-m", "unischema", "neighbors", folder / "model", "--entity", "Žižek"],
        env=os.environ | locale,
        capture_output=True,
    )
    assert done.returncode == 2
    assert rb"no entity '\u017di\u017eek'" in done.stderr


def test_the_api_takes_numbers_as_names_and_frames_as_facts(clubs):
    numbered = clubs.replace(r"^p(\d+)$", r"\1", regex=True)
    model = train(numbered, epochs=2, holdout=0)
    found = predict(model, subject=0, relation=pd.Series(["knows", "lives in"]))
    assert found.equals(predict(model, subject="0", relation=["knows", "lives in"]))
    assert neighbors(model, pair=(0, 12)).equals(neighbors(model, pair=("0", "12")))
    assert explain(model, 0, "knows", 1.0).fact == ("0", "knows", "1")
    assert len(suspects(numbered, model.settings, top=3)) == 3


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "unischema", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "complex (C)" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
def test_output_that_is_cut_short_is_an_error_even_if_unbuffered(folder):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    command = [sys.executable, "-u", "-B", "-m", "unischema", "facts", folder / "facts.tsv"]
    with (folder / "short.tsv").open("wb") as file:
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, preexec_fn=limit)
    assert done.returncode == 2 and b"Check the disk" in done.stderr


def test_a_closed_pipe_is_no_error(folder):
    command = [sys.executable, "-m", "unischema", "predict", folder / "model", "--top", "500"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"pipe" not in process.stderr.read().lower()
    assert process.returncode == 0
