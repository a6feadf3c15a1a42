"""What fairseq, Marian and others call our settings. Error hints and the reference read this."""

from typing import NamedTuple


class OtherNames(NamedTuple):
    """One of our settings and its other names, which are separated by spaces."""

    key: str
    fairseq: str
    marian: str = ""
    elsewhere: str = ""
    note: str = ""  # how the meaning differs


OTHER_NAMES = (
    OtherNames("model", "arch", note="a preset's name"),
    OtherNames("model.architecture", "", "type"),
    OtherNames("model.encoder_layers", "encoder-layers", "enc-depth"),
    OtherNames("model.decoder_layers", "decoder-layers", "dec-depth"),
    OtherNames("model.width", "encoder-embed-dim decoder-embed-dim", "dim-emb", "d_model"),
    OtherNames(
        "model.feed_forward", "encoder-ffn-embed-dim decoder-ffn-embed-dim", "transformer-dim-ffn"
    ),
    OtherNames(
        "model.heads", "encoder-attention-heads decoder-attention-heads", "transformer-heads"
    ),
    OtherNames("model.self_attention", "", "transformer-decoder-autoreg"),
    OtherNames("training.epochs", "max-epoch", "after-epochs"),
    OtherNames("training.updates", "max-update", "after-batches after", "max_steps"),
    OtherNames("training.minutes", "stop-time-hours", note="in minutes"),
    OtherNames(
        "training.batch_tokens",
        "max-tokens update-freq",
        "mini-batch-words optimizer-delay",
        "gradient_accumulation_steps",
        "the tokens of a whole update, over all devices and accumulated passes",
    ),
    OtherNames("training.device_tokens", "", "workspace mini-batch-fit", note="in tokens"),
    OtherNames(
        "training.rate",
        "lr",
        "learn-rate",
        "learning_rate",
        "Muon's rate, so a value tuned for Adam does not carry over",
    ),
    OtherNames("training.warmup", "warmup-updates", "lr-warmup", "warmup_steps"),
    OtherNames(
        "training.cooldown",
        "lr-scheduler",
        "lr-decay-inv-sqrt",
        note="the rate always warms up, holds and cools down",
    ),
    OtherNames("training.dropout", "dropout", "transformer-dropout"),
    OtherNames(
        "training.consistency", "", "", "r_drop rdrop rdrop_alpha", "a share, not a loss weight"
    ),
    OtherNames(
        "training.average",
        "ema-decay store-ema",
        "exponential-smoothing",
        note="in updates, about 1 / (1 - decay)",
    ),
    OtherNames("training.validate_every", "validate-interval-updates", "valid-freq", "eval_steps"),
    OtherNames("training.patience", "patience", "early-stopping"),
    OtherNames(
        "training.precision",
        "fp16 bf16 amp tpu memory-efficient-fp16 memory-efficient-bf16",
        "fp16 precision",
    ),
    OtherNames("training.fairseq.clip_norm", "clip-norm", "clip-norm", "max_grad_norm"),
    OtherNames("init", "finetune-from-model", "pretrained-model", note="a system's name"),
    OtherNames("beam", "beam", "beam-size", "num_beams"),
    OtherNames("sample", "sampling sampling-topk", "output-sampling", "top_k"),
    OtherNames("subwords.size", "", "dim-vocabs", "vocab_size"),
    OtherNames("hardware.device", "cpu"),
    OtherNames("hardware.devices", "distributed-world-size", "num-devices", note="on each node"),
    OtherNames("hardware.threads", "", "cpu-threads"),
    OtherNames("seed", "seed", "seed", note="at the top level"),
)


def as_key(flag: str) -> str:
    """Spell a command-line flag as a config key: `--max-tokens` gives `max_tokens`."""
    return flag.lstrip("-").replace("-", "_")


def setting_called(name: str) -> OtherNames | None:
    """Find the setting that another toolkit calls by this name."""
    for setting in OTHER_NAMES:
        names = f"{setting.fairseq} {setting.marian} {setting.elsewhere}".split()
        if as_key(name) in map(as_key, names):
            return setting
    return None
