"""Everything that defines one training run."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from stillhouse.config.engines import why_fairseq
from stillhouse.config.fairseq_recipe import Recipe
from stillhouse.config.recipe import Part, Shape, Training
from stillhouse.config.values import listed
from stillhouse.runtime.hardware import Compute

ERROR_FILE = "error.txt"  # in the work folder: why a worker stopped
Paths = Annotated[list[Path], BeforeValidator(listed)]


class Run(BaseModel, extra="forbid"):
    """Defines one training run. Other models are given as folders like those that it writes."""

    out: Path
    work: Path  # holds checkpoints between attempts
    source: str
    target: str
    parts: list[Part]
    valid_text: Paths  # one for each direction
    valid_ids: Paths
    subwords: Path
    shape: Shape
    training: Training
    seed: int
    compute: Compute
    board: Path  # where TensorBoard's files go
    directions: list[tuple[str, str]] | None = None  # of a model with language tags
    augmented: bool = False  # its data teaches it to copy
    recipe: Recipe | None = None  # with it, `shape` and `training` are only estimates
    init: Path | None = None
    vectors: Path | None = None
    teacher: Path | None = None
    teacher_weight: float = 0.0
    language_model: Path | None = None
    fusion: Literal["deep", "serial"] | None = None
    tune_language_model: bool = False
    features: Path | None = None
    hub_encoder: Path | None = None
    imitation: float = 0.0  # the weight of the L2 loss, if the features are a target

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return self.directions or [(self.source, self.target)]

    @property
    def translates(self) -> bool:
        return any(part.objective == "translate" for part in self.parts)

    @property
    def starts_trained(self) -> bool:
        """Whether some of the weights that it updates come from another model."""
        return bool(self.init or self.tune_language_model)

    @property
    def needs_features(self) -> bool:
        return bool(self.features or self.hub_encoder) and not self.imitation

    @property
    def engine(self) -> Literal["ctranslate2", "fairseq"]:
        if self.recipe:
            return "fairseq" if self.recipe.facts.beyond_ctranslate2 else "ctranslate2"
        obstacle = why_fairseq(
            self.shape,
            fused=bool(self.fusion),
            input_features=self.needs_features,
            translates=not self.only_predicts,
        )
        return "fairseq" if obstacle else "ctranslate2"

    @property
    def only_predicts(self) -> bool:
        return all(part.objective not in ("translate", "denoise") for part in self.parts)

    @property
    def may_skip_weights(self) -> bool:
        """Whether a batch can leave some weights unused. DDP then has to look for them."""
        predicts = any(part.objective not in ("translate", "denoise") for part in self.parts)
        return predicts or self.engine == "fairseq"

    def valid_parts(self) -> list[Part]:
        """List what is validated: the directions if it translates, else its other objectives."""
        tagged = bool(self.directions)
        if self.translates:
            each = zip(self.valid_ids, self.pairs, strict=True)
            return [Part(folder=ids, pair=pair, language_tag=tagged) for ids, pair in each]
        return on_text(self.parts, self.valid_ids)


def on_text(parts: list[Part], texts: list[Path]) -> list[Part]:
    """Move each unpaired part's objective to the first of the texts that has its language."""
    moved = [
        part.model_copy(update={"folder": text, "ratio": None})
        for part in parts
        if part.pair
        for text in [each for each in texts if (each / f"{part.pair[1]}.bin").exists()][:1]
    ]
    return list(dict.fromkeys(moved))
