"""Only a requested download opens a connection. tests/ui/test_serving.py covers the explorer."""

import os
import select
import subprocess
import sys

import pytest

from unischema.model import encoder

EVERYTHING = """
import unischema
from unischema.cli import main
from unischema.facts.samples import example_documents
from unischema.model import encoder

def run(*arguments):
    assert main(list(map(str, arguments))) == 0, arguments

documents, kb, entities = example_documents()
run("extract", documents, "--kb", kb, "--entities", entities, "-o", "all.facts")
run("facts", kb, "-o", "kb.xlsx")
open("linked.ttl", "w").write("@prefix a: <http://127.0.0.1:{port}/> . a:b a:c a:d .")
run("facts", "linked.ttl", "kb.xlsx")
facts = unischema.read_facts("all.facts")
subject, relation, object = facts.to_frame().query("kind == 'kb'").iloc[0, :3]
components = "NFM" if encoder.is_ready() else "NF"
run("train", "all.facts", "-o", "model", "--components", components, "--epochs", 2)
run("predict", "model", "--kind", "kb")
run("neighbors", "model", "--relation", relation)
run("explain", "model", "A new name", relation, object, "--pattern", "X is new to Y")
run("implications", "model")

model = unischema.load_model("model")
unischema.evaluate(model, unischema.predict(model, kind="kb").iloc[:20, :3].assign(label=1))
unischema.suspects(facts, unischema.Settings(components="N", epochs=1), top=3)
"""
DOWNLOAD = """
from unischema.model import encoder
assert not encoder.is_ready()
print("asking", flush=True)
sys.stdin.readline()
encoder.files(download=True)
"""


def test_commands_and_the_api_open_no_connection_and_leave_nothing_at_home(network, tmp_path):
    (home := tmp_path / "home").mkdir()
    environment = os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(home))
    if encoder.is_ready():
        environment["HF_HUB_CACHE"] = str(encoder.files()[0].parents[3])
    script = network.prelude + EVERYTHING.format(port=network.proxy.getsockname()[1])
    subprocess.run(
        [sys.executable, "-c", script], env=environment, cwd=tmp_path, check=True, timeout=200
    )
    assert network.attempts() == []
    assert list(home.iterdir()) == []


@pytest.mark.skipif(not encoder.is_installed(), reason="needs the pretrained extra")
def test_a_requested_download_is_noticed(network, tmp_path):
    hub = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": network.address}
    with subprocess.Popen(
        [sys.executable, "-c", network.prelude + DOWNLOAD],
        env=os.environ | hub | {encoder.FOLDER_VARIABLE: ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            assert process.stdout.readline() and network.attempts() == []
            process.stdin.close()
            assert select.select([network.proxy], [], [], 60)[0]
            assert f"/{encoder.REPOSITORY}/resolve/{encoder.REVISION}/" in network.attempts()[0]
        finally:
            process.kill()
