"""The one rule for which engine runs a model: CTranslate2 if it can, and fairseq if not."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stillhouse.config.recipe import Shape

# CTranslate2 follows these settings of a shape. Any other must be at its default.
_CONVERTED = {"encoder_layers", "decoder_layers", "width", "feed_forward", "heads", "gated"}


def why_fairseq(
    shape: "Shape",
    *,
    ensemble: bool = False,
    fused: bool = False,
    input_features: bool = False,
    translates: bool = True,
) -> str | None:
    """Name the first thing in a model that CTranslate2 cannot run, or return None."""
    settings = shape.model_dump(exclude_defaults=True, exclude=_CONVERTED)
    obstacles = {
        "an ensemble": ensemble,
        "a fused language model": fused,
        "another model's features": input_features,
        **{f"`{key}: {value}`": True for key, value in settings.items()},
        "a language model": not translates,
    }
    return next((name for name, present in obstacles.items() if present), None)
