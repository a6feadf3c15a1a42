"""Decoding with fairseq's generator, for what CTranslate2 cannot run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import stillhouse.plugins  # noqa: F401

# isort: split
import torch
from fairseq import checkpoint_utils
from fairseq.data.data_utils import collate_tokens
from fairseq.sequence_generator import SequenceGenerator

from stillhouse.decode.engine import Pieces, output_limit
from stillhouse.hardware import Compute, choose_precision
from stillhouse.model.folder import checkpoints_in, read_about

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class FairseqEngine:
    """Averages the probabilities of all checkpoints in the folder."""

    def __init__(self, folder: Path, compute: Compute) -> None:
        torch.set_num_threads(compute.threads)
        self.batch_pieces = 16384 if compute.gpu else 4096
        self._device = torch.device("cuda" if compute.gpu else "cpu")
        dtype = DTYPES[choose_precision("auto" if compute.gpu else "fp32", compute.gpu)]
        about = read_about(folder)
        named = {"data": str(folder), "source_lang": about.source, "target_lang": about.target}
        models, _, task = checkpoint_utils.load_model_ensemble_and_task(
            [str(path) for path in checkpoints_in(folder)], arg_overrides=named
        )
        self._models = [model.to(self._device, dtype).eval() for model in models]
        self._task = task

    def translate(self, batches: Sequence[list[Pieces]], beam: int) -> Iterator[list[Pieces]]:
        known, words = self._task.source_dictionary, self._task.target_dictionary
        left = self._task.cfg.left_pad_source
        for batch in batches:
            ids = [torch.tensor([*map(known.index, line), known.eos()]) for line in batch]
            tokens = collate_tokens(ids, known.pad(), left_pad=left).to(self._device)
            # fairseq ends a line by force at this length, which callers then see as too long.
            longest = max(map(output_limit, batch))
            generator = SequenceGenerator(
                self._models, words, beam, max_len_b=longest, unk_penalty=float("inf")
            )
            source = {"src_tokens": tokens, "src_lengths": tokens.ne(words.pad()).sum(1)}
            found = generator.generate(self._models, {"net_input": source})
            yield [[words[piece] for piece in best["tokens"].tolist()] for best, *_ in found]
