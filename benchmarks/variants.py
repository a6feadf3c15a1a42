"""Every architecture and objective as a very small system, to try each path of the code.

They train on a parallel corpus `real` and a monolingual one `mono`, in English and German.
"""

from typing import Any

MODEL = {"preset": "tiny", "encoder_layers": 1, "width": 64, "feed_forward": 64, "heads": 2}
TRAINING = {"updates": 3, "batch_tokens": 1024, "device_tokens": 256, "softmax_sample": 100}
_BOTH = ["en-de", "de-en"]


def _system(
    data: list[Any] | None = None,
    model: dict[str, Any] | None = None,
    training: dict[str, Any] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    return {
        "model": MODEL | (model or {}),
        "data": data or ["real"],
        "training": TRAINING | (training or {}),
        **settings,
    }


SYSTEMS = {
    "plain": _system(training={"softmax_sample": 0}),
    "gated": _system(model={"gated": True}),
    **{kind: _system(model={"self_attention": kind}) for kind in ("average", "sru", "ssru")},
    "group": _system(model={"group": 2}, training={"curriculum": True}),
    "glancing": _system(model={"parallel": "length"}, training={"glancing": 0.5}),
    **{kind: _system(model={"parallel": kind}) for kind in ("fertility", "ctc", "mask-predict")},
    "lstm": _system(model={"architecture": "lstm", "reverse_source": True}),
    "r-drop": _system(training={"consistency": 0.5}),
    "word-level": _system(teacher={"with": "plain"}, robust=False),
    "denoiser": _system([{"denoise": "mono"}]),
    "causal": _system([{"predict": "mono"}]),
    "prefix": _system([{"predict": "mono", "as": "prefix"}]),
    "masked": _system([{"predict": "mono", "as": "masked", "masking": {"next_sentence": True}}]),
    "elmo": _system([{"predict": "mono", "side": "source"}], {"architecture": "elmo"}),
    "features": _system(features="elmo"),
    "imitation": _system(features={"with": "masked", "use": "target"}),
    "deep-fusion": _system(language_model={"with": "causal", "fusion": "deep"}),
    "joint": _system(
        ["real", {"predict": "mono"}],
        language_model={"with": "causal", "fusion": "serial", "frozen": False},
    ),
    "adapters": _system(
        model={"adapters": 8, "adapters_per_language": True},
        pairs=_BOTH,
    ),
}
