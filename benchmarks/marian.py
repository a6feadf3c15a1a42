"""A model of Bergamot tiny's shape in Marian, beside ours of the same size. One thread, greedy.

Neither is trained, as speed does not depend on the weights. Both have the same shortlist, take 32
lines at a time, and are made to write as many pieces as the longest source in the batch has.
"""

import json
import time
from pathlib import Path
from types import SimpleNamespace

import ctranslate2
import numpy as np

from benchmarks.common import Row, fresh_folder, lines_of, one_core, peer, row, timed
from stillhouse.config.presets import presets
from stillhouse.config.recipe import Shape
from stillhouse.model.convert import write_ctranslate2
from stillhouse.text.lines import batched, write_lines

PIECES, BATCH, CANDIDATES = 32_000, 32, 50
MARIAN = """
import json, sys, time, numpy, pymarian
common = dict(vocabs=["words.txt"] * 2, cpu_threads=1, quiet=True)
pymarian.Trainer(
    type="transformer", model="model.npz", train_sets=["one.txt"] * 2, after_batches=1,
    enc_depth=6, dec_depth=2, dim_emb=256, transformer_dim_ffn=1536, transformer_heads=8,
    transformer_decoder_autoreg="rnn", dec_cell="ssru", transformer_ffn_activation="relu",
    tied_embeddings_all=True, **common,
).train()
weights = dict(numpy.load("model.npz"))
weights["decoder_ff_logit_out_b"][0, :2] = -1e4  # never end a line
numpy.savez("model.npz", **weights)
text, found = open("input.txt").read(), {}
for products in ("float32", "packed8"):
    translator = pymarian.Translator(
        models=["model.npz"], beam_size=1, mini_batch=32, maxi_batch=100, maxi_batch_sort="src",
        max_length_factor=1, skip_cost=True, shortlist=["lexicon.txt", "50", "50"],
        optimize=products != "float32", gemm_type=products, **common,
    )
    translator.translate("a")
    started = time.process_time()
    words = len(translator.translate(text).split())
    found[products] = words / (time.process_time() - started)
print(json.dumps(found))
"""


def ours(folder: Path, words: list[str], lines: list[list[str]]) -> float:
    from stillhouse.plugins.build import build
    from stillhouse.plugins.settings import ModelConfig
    from stillhouse.plugins.task import Dictionary  # type: ignore[attr-defined]

    shape, known = (
        Shape(**presets()["large-student"]["model"]),
        Dictionary(extra_special_symbols=words),
    )
    model = build(ModelConfig(**shape.model_dump()), SimpleNamespace(target_dictionary=known))
    write_ctranslate2(folder, model.state_dict(), shape, known.symbols, "int8")
    engine = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=1)
    started, written = time.process_time(), 0
    for batch in batched(sorted(lines, key=len), BATCH):
        lengths = dict.fromkeys(("min_decoding_length", "max_decoding_length"), len(batch[-1]) + 1)
        found = engine.translate_batch(batch, beam_size=1, use_vmap=True, **lengths)
        written += sum(len(line.hypotheses[0]) for line in found)
    return written / (time.process_time() - started)


def measure() -> list[Row]:
    folder, python = fresh_folder("marian"), peer("pymarian==1.12.42") / "python"
    lines = [line.split() for line in lines_of("test", "en")]
    seen = sorted({word for line in lines for word in line})
    words = seen + [f"w{number}" for number in range(PIECES - len(seen))]
    chances, random = 1 / np.arange(1, PIECES + 1), np.random.default_rng(0)
    drawn = random.choice(PIECES, (len(seen), CANDIDATES), p=chances / chances.sum())
    allowed = {
        word: [words[n] for n in set(row)] for word, row in zip(seen, drawn.tolist(), strict=True)
    }
    write_lines(folder / "words.txt", ["</s>", "<unk>", *words])
    write_lines(folder / "one.txt", words[:1])
    write_lines(folder / "input.txt", map(" ".join, lines))
    write_lines(
        folder / "lexicon.txt", (f"{t} {s} 0.01" for s, own in allowed.items() for t in own)
    )
    entries = {"": words[:CANDIDATES], **allowed}.items()
    write_lines(folder / "vmap.txt", (f"{word}\t{' '.join(own)}" for word, own in entries))
    with one_core():
        timed([str(python), "-c", MARIAN], folder, stdout=folder / "found.json")
        speed = ours(folder, words, lines)
    theirs = json.loads((folder / "found.json").read_text())
    return [
        row(f"Against Marian in {kind}", "words/s", speed, each) for kind, each in theirs.items()
    ]
