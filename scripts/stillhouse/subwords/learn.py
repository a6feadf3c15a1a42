"""Learn one subword model for all languages of a model."""

from collections import Counter
from pathlib import Path

from sentencepiece import SentencePieceTrainer

from stillhouse.corpus.folder import rows_of
from stillhouse.errors import UserError
from stillhouse.runtime.progress import track
from stillhouse.subwords import vocabulary
from stillhouse.subwords.vocabulary import Vocabulary
from stillhouse.text.lines import sample_lines

_RESERVED_PIECES = 256 + 5  # bytes, specials and the tag
_LEAST_COVERAGE = 0.98  # SentencePiece accepts no less


def learn_subwords(
    out: Path, corpora: list[Path], size: int, sample: int, targets: list[str] | None = None
) -> None:
    """Write a model of at most `size` pieces and its dictionary. Each of `targets` gets a tag."""
    tags = [vocabulary.BACKTRANSLATION_TAG, *map(vocabulary.language_tag, targets or [])]
    cells = (cell for corpus in corpora for row in rows_of(corpus) for cell in row)
    lines = sample_lines(track(cells), sample)
    if not lines:
        raise UserError("no text is left to learn subwords from; the cleaning logs say why")
    with (out / vocabulary.MODEL_FILE).open("wb") as model:
        SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,  # a small corpus gets a smaller vocabulary, not an error
            character_coverage=_coverage(lines, (size - _RESERVED_PIECES) * 3 // 4),
            normalization_rule_name="identity",  # NFKC would turn 10² into 102
            remove_extra_whitespaces=False,
            byte_fallback=True,
            split_digits=True,
            bos_id=vocabulary.BOS,
            pad_id=vocabulary.PAD,
            eos_id=vocabulary.EOS,
            unk_id=vocabulary.UNK,
            control_symbols=tags,  # no text ever encodes to them
            minloglevel=1,
        )
    Vocabulary(out / vocabulary.MODEL_FILE).write_dictionary(out / vocabulary.DICTIONARY_FILE)


def _coverage(lines: list[str], room: int) -> float:
    """The share of the text that the `room` commonest characters cover; the rest become bytes."""
    characters: Counter[str] = Counter()
    for line in lines:
        characters.update(line)
    covered = sum(count for _, count in characters.most_common(room)) / characters.total()
    if covered < _LEAST_COVERAGE:
        raise UserError(
            f"subwords.size is too small for the {len(characters):,} characters of this text"
        )
    return min(covered, 0.9999)
