"""The description that every model folder carries."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from stillhouse.digests import file_sha256
from stillhouse.errors import UserError
from stillhouse.subwords.vocabulary import MODEL_FILE

FORMAT = 1
ABOUT_FILE = "model.json"
TOKENIZER_FOLDER = "tokenizer"  # a Hugging Face model has this in place of a subword model
CHECKPOINT_FILE = "checkpoint.pt"


@dataclass(frozen=True)
class About:
    source: str
    target: str
    engine: Literal["ctranslate2", "fairseq"]
    weights: Literal["float32", "int8"]
    beam: int
    subwords_sha256: str
    usual_pieces: int  # a longer line is translated sentence by sentence
    most_pieces: int  # a longer sentence is cut between words
    training: list[dict[str, Any]]  # one record for each member of an ensemble
    hub: dict[str, str] | None = None  # how a Hugging Face model is told its languages
    format: int = FORMAT

    def save(self, folder: Path) -> None:
        (folder / ABOUT_FILE).write_text(json.dumps(asdict(self), indent=1) + "\n")


def read_about(folder: Path) -> About:
    """Read a folder's description and check that its subword model is the one it names."""
    try:
        fields = json.loads((folder / ABOUT_FILE).read_text())
        if fields["format"] > FORMAT:
            raise UserError(f"{folder} was made by a newer Stillhouse; upgrade to read it")
        about, found = About(**fields), subwords_sha256(folder)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder} is not a Stillhouse model folder: {error}") from None
    if found != about.subwords_sha256:
        raise UserError(f"the subword model in {folder} is not the one that it was trained with")
    return about


def _subword_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{TOKENIZER_FOLDER}/*")) or [folder / MODEL_FILE]


def subwords_sha256(folder: Path) -> str:
    return " ".join(map(file_sha256, _subword_files(folder)))


def checkpoints_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint*.pt"))


def size_mb(folder: Path) -> float:
    """The size of the files that translating needs."""
    if read_about(folder).engine == "fairseq":
        files = checkpoints_in(folder)
    else:
        files = [folder / "model.bin", *folder.glob("*vocabulary.json")]
    return sum(file.stat().st_size for file in files + _subword_files(folder)) / 1e6
