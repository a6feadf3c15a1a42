"""Embed sentences with a sentence-transformers model, run in int8 on CTranslate2."""

import json
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from stillhouse.embed.vectors import Vectors, unit
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import Progress, log
from stillhouse.text.lines import batched, by_length

T = TypeVar("T")
_TOKENIZER_FILE, _HEAD_FILE, _MODEL_FOLDER = "tokenizer.json", "head.npz", "model"
_MOST_TOKENS = 128
_BLOCK_LINES = 20_000


def convert_encoder(out: Path, name: str | None = None, folder: Path | None = None) -> None:
    """Convert the hub's model `name`, or the one in `folder`."""
    from ctranslate2.converters import TransformersConverter
    from huggingface_hub import snapshot_download

    log.info(f"converting {name or folder} to 8 bits; this happens once")
    try:
        if folder is None:
            repository, _, revision = str(name).partition("@")
            wanted = ["*.json", "*.txt", "*.model", "*.safetensors"]
            folder = Path(
                snapshot_download(repository, revision=revision or None, allow_patterns=wanted)
            )
        np.savez(out / _HEAD_FILE, allow_pickle=False, **_head(folder))
        shutil.copyfile(folder / _TOKENIZER_FILE, out / _TOKENIZER_FILE)
        TransformersConverter(str(folder)).convert(str(out / _MODEL_FOLDER), quantization="int8")
    except Exception as error:  # the hub's errors have no common base
        raise UserError(f"{name or folder} cannot be used as a sentence encoder: {error}") from None


def _head(folder: Path) -> dict[str, NDArray[np.generic]]:
    """Read the layers after the Transformer: first-token or mean pooling, and any tanh layer."""
    from safetensors.numpy import load_file

    head = {}
    for module in json.loads((folder / "modules.json").read_text())[1:]:
        kind, path = module["type"].rpartition(".")[2], folder / module["path"]
        if kind == "Normalize":
            continue
        config = json.loads((path / "config.json").read_text())
        modes = {
            mode for mode in ("cls_token", "mean_tokens") if config.get(f"pooling_mode_{mode}")
        }
        mode = config.get("pooling_mode") or "".join(modes).partition("_")[0]
        if kind == "Pooling" and mode in ("cls", "mean"):
            head["first"] = np.array(mode == "cls")
        elif kind == "Dense" and config["activation_function"].endswith("Tanh"):
            head |= load_file(path / "model.safetensors")
        else:
            raise ValueError(f"its module {module['path']} is not supported")
    return head


class Encoder:
    def __init__(self, folder: Path, compute: Compute) -> None:
        # Aligning without a model imports this module, and should not wait for these.
        import ctranslate2
        from tokenizers import Tokenizer

        from stillhouse.runtime.ctranslate2_device import ctranslate2_device

        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER_FILE))
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        self._head = dict(np.load(folder / _HEAD_FILE))
        self._batch_tokens, self._cpu = 16384 if compute.gpu else 512, ctranslate2.Device.cpu
        self._model = ctranslate2.Encoder(
            str(folder / _MODEL_FOLDER),
            device=ctranslate2_device(compute),
            compute_type="int8_float32",
            intra_threads=compute.threads,
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text. There must be at least one."""
        return self.embed_with(texts, lambda states: None)[0]

    def cosines(self, first: Sequence[str], second: Sequence[str]) -> Vectors:
        """Return the cosine of each text in `first` with its counterpart in `second`."""
        vectors = self.embed([*first, *second])
        return np.asarray((vectors[: len(first)] * vectors[len(first) :]).sum(1))

    def embed_with(
        self, texts: Sequence[str], keep: Callable[[Vectors], T]
    ) -> tuple[Vectors, list[T]]:
        """Return the texts' vectors, and the result of `keep` on each one's token states."""
        distinct, progress = list(dict.fromkeys(texts)), Progress("sentences embedded")
        found: dict[str, tuple[Vectors, T]] = {}
        for block in batched(distinct, _BLOCK_LINES):
            ids = [encoded.ids for encoded in self._tokenizer.encode_batch_fast(block)]
            for batch in by_length(ids, self._batch_tokens):
                output = self._model.forward_batch([ids[number] for number in batch])
                padded = np.array(output.last_hidden_state.to_device(self._cpu))
                states = [line[: len(ids[n])] for n, line in zip(batch, padded, strict=True)]
                for number, vector, line in zip(batch, self._pooled(states), states, strict=True):
                    found[block[number]] = vector, keep(line)
                progress.show(len(found), len(distinct))
        return np.stack([found[text][0] for text in texts]), [found[text][1] for text in texts]

    def _pooled(self, states: list[Vectors]) -> Vectors:
        vectors = np.stack([line[0] if self._head["first"] else line.mean(0) for line in states])
        if "linear.weight" in self._head:
            vectors = np.tanh(vectors @ self._head["linear.weight"].T + self._head["linear.bias"])
        return unit(vectors)
