"""Sentence vectors from all-MiniLM-L6-v2, through ONNX Runtime. Needs the `pretrained` extra."""

import hashlib
import io
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from cachetools import LRUCache
from tqdm import tqdm

from unischema.errors import Cancelled, UnischemaError
from unischema.progress import Callback, Progress, ignore

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The commit that is downloaded, so that a change on the hub cannot change anyone's scores."""
FOLDER_VARIABLE = "UNISCHEMA_ENCODER"
"""Names a folder with `tokenizer.json` and `model.onnx` (or `onnx/model.onnx`) to use instead."""
WIDTH = 384
_REVISION_DIGEST = "07631b8d19978d1b062b56337cf595bef98ec4aff61591da1c0a3d182954b587"
"""The `_digest` of that commit's files, by which a copy in a folder is recognized."""
_MOST_TOKENS = 64
"""Names and patterns are far shorter. The cut bounds the time that a stray paragraph takes."""
_BATCH = 64

_VECTORS: LRUCache[bytes, bytes] = LRUCache(100_000)
"""Vectors by a hash of their text, in about 100 MB. None goes to disk, where it would outlast the
data set that it came from."""
_LOCK = threading.Lock()


def is_installed() -> bool:
    return all(find_spec(name) for name in ("huggingface_hub", "onnxruntime", "tokenizers"))


def is_ready() -> bool:
    """Whether texts can be encoded without a download."""
    try:
        return bool(files())
    except UnischemaError:
        return False


def files(*, download: bool = False, watch: Callback = ignore) -> tuple[Path, Path]:
    """The tokenizer and the network. The hub is contacted only if `download` is set."""
    _remove_old_cache()
    if not is_installed():
        raise UnischemaError(
            "Pretrained vectors need an extra that is not installed. "
            'Run pip install ".[pretrained]" in the project folder.'
        )
    if folder := os.environ.get(FOLDER_VARIABLE):
        tokenizer = Path(folder, "tokenizer.json")
        for network in (Path(folder, "model.onnx"), Path(folder, "onnx", "model.onnx")):
            if tokenizer.is_file() and network.is_file():
                return tokenizer, network
        raise UnischemaError(
            f"The folder in {FOLDER_VARIABLE} lacks tokenizer.json or model.onnx. Put them there."
        )
    return _fetch("tokenizer.json", download, watch), _fetch("onnx/model.onnx", download, watch)


def revision() -> str:
    """Which encoder is in use: the pinned commit, or a hash of the files of any other."""
    if os.environ.get(FOLDER_VARIABLE) and (digest := _digest(*files())) != _REVISION_DIGEST:
        return f"sha256:{digest}"
    return f"{REPOSITORY}@{REVISION}"


def check_revision(recorded: str) -> None:
    """Refuse another encoder than the one that a model was trained with, if it recorded one."""
    if recorded and recorded != revision():
        raise UnischemaError(
            f"This model was trained with the pretrained encoder {recorded}, and this machine has "
            f"another. Name that one's folder in {FOLDER_VARIABLE}, or train again."
        )


def encode(texts: Sequence[str], *, download: bool = False, watch: Callback = ignore) -> np.ndarray:
    """(texts, WIDTH) unit vectors. Those of recent texts are remembered until the program ends."""
    tokenizer, network = files(download=download, watch=watch)
    keys = [
        hashlib.sha256(f"{network}\0{text}".encode(errors="replace")).digest() for text in texts
    ]
    vectors, missing = np.empty((len(texts), WIDTH), np.float16), []
    with _LOCK:
        for i, key in enumerate(keys):
            if known := _VECTORS.get(key):
                vectors[i] = np.frombuffer(known, np.float16)
            else:
                missing.append(i)
    done = 0
    for batch, found in _run(tokenizer, network, [texts[i] for i in missing]):
        ids = [missing[i] for i in batch]
        vectors[ids] = found
        with _LOCK:
            _VECTORS.update((keys[i], vectors[i].tobytes()) for i in ids)
        done += len(ids)
        watch(Progress("Reading names with the pretrained model", done / len(missing)))
    return vectors.astype(np.float32)


@cache
def _digest(tokenizer: Path, network: Path) -> str:
    return hashlib.sha256(tokenizer.read_bytes() + network.read_bytes()).hexdigest()


@cache
def _remove_old_cache() -> None:
    """Release 0.1.0 kept every text that it encoded in these files."""
    for path in platformdirs.user_cache_path("unischema").glob("vectors-*.sqlite*"):
        with suppress(OSError):
            path.unlink()


def _run(tokenizer: Path, network: Path, texts: list[str]) -> Iterator[tuple[np.ndarray, Any]]:
    """Positions in `texts` and their vectors, in batches of one length, which need no padding."""
    if not texts:
        return
    splitter, session = _load(tokenizer, network)
    tokens = [encoding.ids for encoding in splitter.encode_batch(texts)]
    lengths = np.array([len(ids) for ids in tokens])
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, -(-len(alike) // _BATCH)):
            ids = np.array([tokens[i] for i in batch], np.int64)
            feed = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
            pooled = session.run(None, feed)[0].mean(axis=1)
            yield batch, pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


@cache
def _load(tokenizer: Path, network: Path) -> tuple[Any, Any]:
    # Read on import. Without it, the runtime writes a device id and reports to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    onnxruntime.disable_telemetry_events()
    splitter = Tokenizer.from_file(str(tokenizer))
    splitter.padding, splitter.truncation = None, Truncation(max_length=_MOST_TOKENS)
    options = onnxruntime.SessionOptions()
    # Idle threads would spin after each search, on cores that the page needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return splitter.compile(), onnxruntime.InferenceSession(network, options)


def _fetch(name: str, download: bool, watch: Callback) -> Path:
    # Read on import. Without it, a download also tells the hub about the programs in use.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str):
        return Path(cached)
    if not download:
        raise UnischemaError(
            "The pretrained model is not on this machine. Train once with the preset "
            f"'pretrained' to download it, or name its folder in {FOLDER_VARIABLE}."
        )

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), file=io.StringIO(), disable=False)

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            watch(
                Progress("Downloading the pretrained model", self.n / (self.total or self.n or 1))
            )

    # Mirrors of the hub are often given a timeout of decades, on which httpcore2 2.19 overflows.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION, tqdm_class=Bar))
    except Cancelled:
        raise
    except Exception as error:  # the hub's client raises its own errors and its transport's
        raise UnischemaError(
            f"Cannot download {REPOSITORY} from huggingface.co ({type(error).__name__}). Check "
            f"the connection, or name a folder that holds the model in {FOLDER_VARIABLE}."
        ) from error
