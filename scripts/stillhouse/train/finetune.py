"""Fine-tune a Hugging Face translation model with that library's own trainer."""

import shutil
import time
from pathlib import Path
from typing import Any

import torch

from stillhouse.config.recipe import MAX_PIECES
from stillhouse.corpus.folder import langs_of, rows_of
from stillhouse.errors import UserError
from stillhouse.export.adopt import language_settings
from stillhouse.runtime.hardware import Compute, choose_precision, keep_freed_memory
from stillhouse.text.lines import Row, sample_lines

_WARMUP, _CHECKPOINTS = 0.1, 10
_SAVE_SECONDS = 300


def finetune_hub(
    out: Path,
    work: Path,
    model: Path,
    corpus: Path,
    source: str,
    target: str,
    updates: int,
    batch_pairs: int,
    rate: float,
    seed: int,
    compute: Compute,
    codes: dict[str, str] | None = None,
) -> None:
    """Fine-tune a model, and write it in Hugging Face's format. A run that was stopped resumes."""
    import transformers as hf

    keep_freed_memory()
    torch.set_num_threads(compute.threads)
    try:
        network = hf.AutoModelForSeq2SeqLM.from_pretrained(model)
        tokenizer = hf.AutoTokenizer.from_pretrained(model)
        hub = language_settings(model, network.config, tokenizer, source, target, codes)
    except (OSError, ValueError) as error:
        raise UserError(f"{model} cannot be fine-tuned: {error}") from None
    if "start" in hub:
        tokenizer.src_lang, tokenizer.tgt_lang = hub["source"], hub["start"].strip("_")
    one, other = (langs_of(corpus).index(lang) for lang in (source, target))
    pad = hf.DataCollatorForSeq2Seq(tokenizer, network)

    def batch(rows: list[Row]) -> Any:
        texts = [(f"{hub['prompt'].strip()} {row[one]}".strip(), row[other]) for row in rows]
        limit = {"truncation": True, "max_length": MAX_PIECES}
        return pad([tokenizer(text, text_target=wanted, **limit) for text, wanted in texts])

    class SaveOnTime(hf.TrainerCallback):
        """However slow the updates are, a job has a checkpoint before its time limit."""

        saved = time.monotonic()

        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            if control.should_save or time.monotonic() - self.saved >= _SAVE_SECONDS:
                control.should_save, self.saved = True, time.monotonic()

    settings = hf.Seq2SeqTrainingArguments(
        output_dir=str(work / "trainer"),
        max_steps=updates,
        per_device_train_batch_size=batch_pairs,
        learning_rate=rate,
        warmup_steps=round(_WARMUP * updates),
        bf16=choose_precision("auto", compute.gpu) == "bf16",  # T5 overflows in fp16
        use_cpu=not compute.gpu,
        seed=seed,
        save_steps=max(100, updates // _CHECKPOINTS),
        save_total_limit=2,
        remove_unused_columns=False,
        disable_tqdm=True,
        report_to="none",
    )
    rows = sample_lines(rows_of(corpus), updates * batch_pairs)
    trainer = hf.Seq2SeqTrainer(network, settings, batch, rows, callbacks=[SaveOnTime()])
    whole = sorted(work.glob("trainer/*/trainer_state.json"), key=lambda file: file.stat().st_mtime)
    trainer.train(str(whole[-1].parent) if whole else None)  # that file is written last
    network.save_pretrained(out)
    tokenizer.save_pretrained(out)
    shutil.rmtree(work / "trainer", ignore_errors=True)
