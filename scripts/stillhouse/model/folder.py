"""The description that every model folder carries."""

import json
from dataclasses import MISSING, asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

from stillhouse.errors import UserError
from stillhouse.runtime.digests import file_sha256
from stillhouse.subwords.vocabulary import MODEL_FILE, SHORTLIST_FILE
from stillhouse.text.casing import CASING_FILE

FORMAT = 2
ITERATIONS = 4
INFO_FILE = "model.json"
TOKENIZER_FOLDER = "tokenizer"  # a Hugging Face model has this in place of a subword model
CHECKPOINT_FILE = "checkpoint.pt"
LANGUAGE_MODEL_FILE = "language_model.pt"
ENCODER_FOLDER = "encoder"  # a Hugging Face encoder whose states the model reads


@dataclass(frozen=True)
class ModelInfo:
    source: str
    target: str
    engine: Literal["ctranslate2", "fairseq"]
    weights: Literal["float32", "float16", "int8"]
    beam: int
    subwords_sha256: str
    usual_pieces: int  # a longer line is translated sentence by sentence
    most_pieces: int  # a longer sentence is cut between words
    training: list[dict[str, Any]]  # one record for each member of an ensemble
    hub: dict[str, str] | None = None  # how a Hugging Face model is told its languages
    # Format 2 adds the rest.
    translates: bool = True  # or it is a language model
    rounded: bool = True  # it computes in 8 bits or half precision, whatever its weights
    tag: str | None = None  # the piece that names the target language
    guards: bool = False
    shortlist: bool = False
    sample: int | None = None  # as in a search
    iterations: int = ITERATIONS
    fusion: Literal["shallow", "average"] | None = None
    fusion_weight: float = 0.0

    def save(self, folder: Path) -> None:
        """In the lowest format that holds it, so that stored results keep their checksums."""
        usual = {f.name: f.default for f in fields(self) if f.name != "hub"}
        given = {k: v for k, v in asdict(self).items() if usual.get(k, MISSING) != v}
        newer = any(usual.get(key, MISSING) is not MISSING for key in given)
        text = json.dumps(given | {"format": FORMAT if newer else 1}, indent=1)
        (folder / INFO_FILE).write_text(text + "\n")


def read_model_info(folder: Path) -> ModelInfo:
    """Read a folder's description and check that its subword model is the one it names."""
    try:
        given = json.loads((folder / INFO_FILE).read_text())
        if given.pop("format") > FORMAT:
            raise UserError(f"{folder} was made by a newer Stillhouse; upgrade to read it")
        info, found = ModelInfo(**given), subwords_sha256(folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{folder} is not a Stillhouse model folder: {error}") from None
    if found != info.subwords_sha256:
        raise UserError(f"the subword model in {folder} is not the one that it was trained with")
    return info


def _subword_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{TOKENIZER_FOLDER}/*")) or [folder / MODEL_FILE]


def subwords_sha256(folder: Path) -> str:
    return " ".join(map(file_sha256, _subword_files(folder)))


def checkpoints_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint*.pt"))


def size_mb(folder: Path) -> float:
    """The size of the files that translating needs."""
    if read_model_info(folder).engine == "fairseq":
        files = [*folder.glob("*.pt"), *folder.glob(f"{ENCODER_FOLDER}/*")]
    else:
        files = [folder / "model.bin", *folder.glob("*vocabulary.json")]
    files += [*folder.glob(SHORTLIST_FILE), *folder.glob(CASING_FILE)]
    return sum(file.stat().st_size for file in files + _subword_files(folder)) / 1e6
