"""Every adjustment that fairseq 0.12.2 needs on a current Python. Import this before fairseq."""

import argparse
import collections
import dataclasses
import importlib
import logging
import warnings
from typing import Any
from unittest import mock

import torch

_dataclass = dataclasses.dataclass


def _hashable_dataclass(cls: Any = None, /, **options: Any) -> Any:
    """Python 3.11 refuses unhashable field defaults, and fairseq's configs are full of them."""

    def wrap(plain: Any) -> Any:
        made = _dataclass(plain, **options)
        if made.__module__.startswith("fairseq"):
            made.__hash__ = object.__hash__
        return made

    return wrap if cls is None else wrap(cls)


# fairseq calls these on every run, and users can do nothing about it.
warnings.filterwarnings("ignore", ".*(pin_memory|torch.cuda.amp.autocast|torch.jit.script)")
warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")
logging.getLogger("fairseq.tasks.text_to_speech").setLevel(logging.WARNING)

# Some of its modules would also make every library log to the terminal.
with (
    mock.patch.object(dataclasses, "dataclass", _hashable_dataclass),
    mock.patch.object(logging, "basicConfig"),
):
    importlib.import_module("fairseq")

# Post-norm layers would call a private torch function whose arguments have changed since.
_layers = importlib.import_module("fairseq.modules.transformer_layer")
_layers.TransformerEncoderLayerBase.can_use_fastpath = property(lambda _: False, lambda *_: None)

# The CRF layer's only use of NumPy is `np.float`, which is gone.
vars(importlib.import_module("fairseq.modules.dynamic_crf_layer"))["np"] = argparse.Namespace(
    float=float
)

# The plain containers in fairseq's checkpoints. `weights_only` stays on for everything else.
torch.serialization.add_safe_globals([argparse.Namespace, collections.defaultdict, dict])
