"""The pretrained model's download, from a stand-in for the hub."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from unischema import UnischemaError
from unischema.errors import Cancelled
from unischema.model import encoder

pytestmark = pytest.mark.skipif(not encoder.is_installed(), reason="needs the pretrained extra")

FILES = {"tokenizer.json": b"{}", "onnx/model.onnx": bytes(range(256)) * 400}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.removeprefix(f"/{encoder.REPOSITORY}/resolve/{encoder.REVISION}/")
        self.server.asked.append(name)
        self.content = FILES.get(name, b"")
        self.send_response(200 if name in FILES else 404)
        self.send_header("X-Repo-Commit", encoder.REVISION)
        self.send_header("ETag", hashlib.sha256(self.content).hexdigest())
        self.send_header("Content-Length", str(len(self.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content[: self.server.breaks_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, file_download

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.breaks_after = [], None
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.delenv(encoder.FOLDER_VARIABLE, raising=False)
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_ETAG_TIMEOUT": 1_500_000_000,  # as behind a mirror
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda _: None))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def assert_a_second_try_works(hub):
    hub.asked.clear()
    assert not encoder.is_ready() and not hub.asked
    assert [path.read_bytes() for path in encoder.files(download=True)] == list(FILES.values())
    hub.asked.clear()
    assert encoder.files(download=True) and encoder.is_ready() and not hub.asked


def test_a_broken_connection_is_a_message_and_leaves_no_half_model(hub):
    hub.breaks_after = 1000
    with pytest.raises(UnischemaError, match=r"Cannot download .* Check the connection"):
        encoder.files(download=True)
    hub.breaks_after = None
    assert_a_second_try_works(hub)


@pytest.mark.parametrize("interruption", [Cancelled, KeyboardInterrupt])
def test_a_cancelled_download_leaves_no_half_model(hub, interruption):
    def stop(progress):
        if "onnx/model.onnx" in hub.asked:
            raise interruption

    with pytest.raises(interruption):
        encoder.files(download=True, watch=stop)
    assert_a_second_try_works(hub)
