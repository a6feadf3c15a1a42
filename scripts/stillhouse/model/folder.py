"""The description that every model folder carries."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from stillhouse.errors import UserError
from stillhouse.runtime.digests import file_sha256
from stillhouse.subwords.vocabulary import MODEL_FILE, SHORTLIST_FILE
from stillhouse.text.casing import CASING_FILE

if TYPE_CHECKING:
    from stillhouse.config.recipe import Shape
    from stillhouse.model.record import TrainingRecord

FORMAT = 3
ITERATIONS = 4
INFO_FILE = "model.json"
TOKENIZER_FOLDER = "tokenizer"  # a Hugging Face model has this in place of a subword model
CHECKPOINT_FILE = "checkpoint.pt"
LANGUAGE_MODEL_FILE = "language_model.pt"
ENCODER_FOLDER = "encoder"  # a Hugging Face encoder whose states the model reads


@dataclass(frozen=True)
class ModelInfo:
    """Holds `model.json`: what a model translates, and how it is run."""

    source: str
    target: str
    engine: Literal["ctranslate2", "fairseq"]
    weights: Literal["float32", "float16", "int8"]
    beam: int
    subwords_sha256: str
    usual_pieces: int  # a longer line is translated sentence by sentence
    most_pieces: int  # a longer sentence is cut between words
    training: list["TrainingRecord"]  # one for each member of an ensemble
    hub: dict[str, str] | None = None  # how a Hugging Face model is told its languages
    # Format 1 lacks the rest, and later ones may leave out those at their defaults.
    translates: bool = True  # or it is a language model
    rounded: bool = True  # it computes in 8 bits or half precision, whatever its weights
    tag: str | None = None  # the piece that names the target language
    guards: bool = True  # its translations are checked and repaired
    # What it has learnt: to copy spans, stand-ins and hints, or only to read stand-ins for spans.
    taught: Literal["copying", "stand-ins"] | None = None
    shortlist: bool = False
    sample: int | None = None  # as in a search
    iterations: int = ITERATIONS
    min_length: float = 0.0  # pieces that must be written for each source piece
    fusion: Literal["shallow", "average"] | None = None
    fusion_weight: float = 0.0

    @property
    def shape(self) -> "Shape":
        """The shape of a model that was trained here, or of an ensemble's first member."""
        from stillhouse.config.recipe import Shape  # translating alone has no pydantic

        return Shape.model_validate(self.training[0]["model"])

    def save(self, folder: Path) -> None:
        """Write `model.json` into a model folder."""
        fields = {name: v for name, v in asdict(self).items() if v or name != "min_length"}
        text = json.dumps(fields | {"format": FORMAT}, indent=1)
        (folder / INFO_FILE).write_text(text + "\n")


def read_model_info(folder: Path) -> ModelInfo:
    """Read a folder's description and check that its subword model is the one it names."""
    try:
        given = json.loads((folder / INFO_FILE).read_text())
        if (version := given.pop("format")) > FORMAT:
            raise UserError(f"{folder} was made by a newer Stillhouse; upgrade to read it")
        if version < 3:  # `guards` then said that it was trained on stand-ins
            given["taught"] = "stand-ins" if given.pop("guards", False) else None
        info, found = ModelInfo(**given), subwords_sha256(folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{folder} is not a Stillhouse model folder: {error}") from None
    if found != info.subwords_sha256:
        raise UserError(f"the subword model in {folder} is not the one that it was trained with")
    return info


def _subword_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{TOKENIZER_FOLDER}/*")) or [folder / MODEL_FILE]


def subwords_sha256(folder: Path) -> str:
    """Return the checksums of a folder's subword model or tokenizer files."""
    return " ".join(map(file_sha256, _subword_files(folder)))


def checkpoints_in(folder: Path) -> list[Path]:
    """List a folder's checkpoints, one for each member of an ensemble."""
    return sorted(folder.glob("checkpoint*.pt"))


def size_mb(folder: Path) -> float:
    """Return the megabytes of the files that translating needs."""
    if read_model_info(folder).engine == "fairseq":
        files = [*folder.glob("*.pt"), *folder.glob(f"{ENCODER_FOLDER}/*")]
    else:
        files = [folder / "model.bin", *folder.glob("*vocabulary.json")]
    files += [*folder.glob(SHORTLIST_FILE), *folder.glob(CASING_FILE)]
    return sum(file.stat().st_size for file in files + _subword_files(folder)) / 1e6
