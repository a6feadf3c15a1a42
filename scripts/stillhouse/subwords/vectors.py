"""Static embeddings of the pieces, from fastText."""

from pathlib import Path

import numpy as np

from stillhouse.subwords.ids import read_ids
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text.lines import sample_lines, write_lines

VECTORS_FILE = "vectors.npy"
_MOST_LINES = 2_000_000


def learn_vectors(
    out: Path, data: list[Path], subwords: Path, method: str, width: int, epochs: int
) -> None:
    """Train fastText on the pieces, and write a unit vector for each.

    A piece that the text lacks gets zeros.
    """
    import fasttext

    stored = (
        ids
        for part in data
        for file in sorted(part.glob("*.bin"))
        for ids in read_ids(part, file.stem)
    )
    text = out / "pieces.txt"
    write_lines(
        text, (" ".join(map(str, ids[:-1].tolist())) for ids in sample_lines(stored, _MOST_LINES))
    )
    model = fasttext.train_unsupervised(
        str(text),
        method,
        dim=width,
        epoch=epochs,
        minCount=1,
        maxn=0,
        thread=1,  # more would make the result vary
        verbose=0,
    )
    text.unlink()
    words = [word for word in model.words if word.isdecimal()]
    found = np.array([model[word] for word in words])
    found -= found.mean(0)  # or they would all point one way
    vectors = np.zeros((len(Vocabulary(subwords / MODEL_FILE)), width), np.float32)
    vectors[list(map(int, words))] = found / np.linalg.norm(found, axis=1, keepdims=True).clip(1e-9)
    np.save(out / VECTORS_FILE, vectors)
