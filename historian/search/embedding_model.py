"""The embedding model: where it is, how it gets there, and one loaded copy for the whole process.

Its libraries are imported late, since they are slow to load and may be absent.
"""

import logging
import os
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vector = NDArray[np.float32]

DEFAULT = "Xenova/all-MiniLM-L6-v2"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"

_loaded: dict[str, "Embedder"] = {}
_loading = threading.Lock()


class NoModel(HistorianError):
    """Search goes on by words. The message says why, and what would mend it."""


class Embedder:
    """A sentence encoder with mean pooling. Threads may share it."""

    def __init__(self, graph: Path, tokenizer: Path, setting: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are the user's
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer)).compile()
        self._setting = setting
        self.identity = f"{graph.resolve().name} {graph.stat().st_size}"

    def understands(self, text: str) -> bool:
        return understands(self._setting, text)

    def embed(self, text: str, tokens: int = 256) -> "Vector":
        """A unit vector. One text at a time, because quantised results vary with the rest of a batch."""
        import numpy as np

        readable = text[: tokens * 12].encode(errors="replace").decode()
        ids = list(self._tokenizer.encode(readable, padding=None, truncation=None).ids)
        row = np.array([ids[:-1][: tokens - 1] + ids[-1:]], dtype=np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        outputs = self._session.run(None, {name: given[name] for name in self._inputs})
        vector: Vector = outputs[0][0].mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector))


def understands(setting: str, text: str) -> bool:
    """The default model knows only English, and gives all text in other scripts much the same vector."""
    sample = text[:1000]
    foreign = sum(letter > "\u024f" and letter.isalpha() for letter in sample)
    return setting not in ("", DEFAULT) or foreign * 3 < sum(map(str.isalpha, sample))


def loaded(setting: str) -> Embedder | None:
    """The model if it is in memory. This never waits."""
    return _loaded.get(setting)


def load(setting: str) -> Embedder:
    """The model, from this machine's disk and never from the network."""
    with _loading:
        if setting not in _loaded:
            graph, tokenizer = locate(setting)
            try:
                embedder = Embedder(graph, tokenizer, setting)
                embedder.embed("a first run")
            except Exception as error:  # both libraries raise types of their own
                raise NoModel(f"{graph} cannot be used: {shorten(str(error), 200)}") from None
            _loaded[setting] = embedder
    return _loaded[setting]


def locate(setting: str) -> tuple[Path, Path]:
    _check(setting)
    folder = Path(setting).expanduser() if is_folder(setting) else _snapshot(setting or DEFAULT)
    graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
    if graph and (folder / _TOKENIZER).is_file():
        return graph, folder / _TOKENIZER
    if is_folder(setting):
        raise NoModel(f"{folder} does not hold model.onnx and {_TOKENIZER}")
    raise NoModel("the embedding model is not downloaded yet; `historian init` fetches it")


def download(setting: str) -> None:
    """Fetch the model into Hugging Face's cache, with its progress bars."""
    _check(setting)
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    name = setting or DEFAULT
    try:
        hf_hub_download(name, _TOKENIZER)
        for graph in _GRAPHS:
            with suppress(RemoteEntryNotFoundError):
                hf_hub_download(name, graph)
                return
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        cause = getattr(error, "strerror", None) or (
            f"the hub answered HTTP {status}" if status else "the hub cannot be reached"
        )
        raise NoModel(f"{name} could not be downloaded ({cause}); `historian init` tries again") from None
    raise NoModel(f"{name} has no ONNX file")


def is_folder(setting: str) -> bool:
    return setting.startswith(("/", "~", "."))


def _check(setting: str) -> None:
    if setting == "off":
        raise NoModel("the setting embedding-model is off")
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "numpy", "huggingface_hub"))):
        raise NoModel(
            "install Historian with its `semantic` extra to search by meaning too, "
            "if onnxruntime has a build for this system (Alpine has none)"
        )
    if setting.startswith("."):  # it would mean another folder in each process
        raise NoModel(f"the setting embedding-model needs a full path, not {setting}")


def _snapshot(name: str) -> Path:
    """The cache's layout is documented, and the hub's client takes longer to import than a search."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    home = Path(os.environ.get("HF_HOME") or caches / "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or home / "hub").expanduser()
    folder = hub / f"models--{name.replace('/', '--')}"
    try:
        return folder / "snapshots" / (folder / "refs/main").read_text().strip()
    except OSError:
        return folder
