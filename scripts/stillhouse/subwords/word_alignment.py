"""Word alignment with Thot's eflomal, and what is counted from it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stillhouse.subwords.ids import read_ids, write_index
from stillhouse.subwords.vocabulary import MODEL_FILE, SHORTLIST_FILE, UNK, Vocabulary
from stillhouse.text.lines import batched, sample_lines, write_lines

FERTILITIES = "fertilities"
_BLOCK_PAIRS = 200_000  # aligned together, in about a gigabyte
_SWEEPS = 1_500  # over the square root of the pairs: a small corpus needs more of them

Pairs = Sequence[tuple[Sequence[str], Sequence[str]]]


def align_words(pairs: Pairs) -> list[list[int]]:
    """Align words: for each target word, give its source word's position or -1.

    The result is the same each time.
    """
    from thot.alignment import EflomalAlignmentModel

    model = EflomalAlignmentModel()
    model.deterministic, model.num_samplers, model.emit_training_alignments = True, 1, True
    sweeps = min(30, max(4, round(_SWEEPS / max(1, len(pairs)) ** 0.5)))
    model.set_iterations(sweeps // 2, sweeps // 2, sweeps)
    alignments = [[-1] * len(target) for _, target in pairs]
    usable = [
        n
        for n, pair in enumerate(pairs)
        if all(0 < len(s) < model.max_sentence_length for s in pair)
    ]
    if not usable:
        return alignments
    for number in usable:
        model.add_sentence_pair(*pairs[number])
    model.start_training()
    for _ in range(model.scheduled_iterations):
        model.train()
    model.end_training()
    for place, number in enumerate(usable):
        matrix = model.get_training_alignment(place)[1].to_numpy()
        alignments[number] = np.where(matrix.any(0), matrix.argmax(0), -1).tolist()
    return alignments


def count_translations(pairs: Pairs) -> dict[str, Counter[str]]:
    """Count how often each source word is aligned with each target word."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for block in batched(pairs, _BLOCK_PAIRS):
        for (source, target), places in zip(block, align_words(block), strict=True):
            for word, place in zip(target, places, strict=True):
                if place >= 0:
                    counts[source[place]][word] += 1
    return counts


def write_shortlist(
    out: Path,
    data: list[Path],
    subwords: Path,
    source: str,
    target: str,
    frequent: int,
    aligned: int,
) -> None:
    """Write the target pieces that each source piece allows, as CTranslate2's vocabulary map.

    Each piece also allows itself, so that names and bytes can be copied.
    """
    pieces = Vocabulary(subwords / MODEL_FILE).pieces
    langs = (source if aligned else target, target)
    stored = (
        pair for part in data for pair in zip(*(read_ids(part, n) for n in langs), strict=True)
    )
    pairs = [
        ([pieces[i] for i in one[:-1].tolist()], [pieces[i] for i in other[:-1].tolist()])
        for one, other in sample_lines(stored, 2 * _BLOCK_PAIRS)
    ]
    common = Counter(piece for _, line in pairs for piece in line).most_common(frequent)
    lines = ["\t" + " ".join(piece for piece, _ in common)]
    if aligned:
        counts = count_translations(pairs)
        for piece in pieces[UNK + 1 :]:
            best = (other for other, _ in counts[piece].most_common(aligned))
            lines.append(f"{piece}\t{' '.join(dict.fromkeys([piece, *best]))}")
    write_lines(out / SHORTLIST_FILE, lines)


def write_fertilities(out: Path, data: Path, source: str, target: str) -> None:
    """Write how many target pieces are aligned with each source piece.

    An unaligned target piece counts with the one before it.
    """
    sizes = []
    stored = zip(read_ids(data, source), read_ids(data, target), strict=True)
    with (out / f"{FERTILITIES}.bin").open("wb") as file:
        for block in batched(stored, _BLOCK_PAIRS):
            pairs = [
                (list(map(str, a[:-1].tolist())), list(map(str, b[:-1].tolist()))) for a, b in block
            ]
            for (words, _), places in zip(pairs, align_words(pairs), strict=True):
                counts, last = [0] * len(words) + [1], 0
                for place in places:
                    last = last if place < 0 else place
                    counts[last] += 1
                file.write(np.array(counts, np.uint16).tobytes())
                sizes.append(len(counts))
    write_index(out / f"{FERTILITIES}.idx", np.array(sizes, np.int32), np.dtype(np.uint16))
