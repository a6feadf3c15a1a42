"""The choices that decoding makes on a GPU, with CTranslate2 on a CPU standing in for it."""

from dataclasses import replace
from types import SimpleNamespace

import ctranslate2
import pytest
import toy

from stillhouse.decode import engine
from stillhouse.decode.shards import decode_shard
from stillhouse.decode.translator import Translator
from stillhouse.errors import UserError
from stillhouse.model.folder import read_model_info
from stillhouse.runtime.hardware import Compute

LINES = toy.sentences(20, 5)


@pytest.mark.parametrize(
    ("weights", "card", "wanted"),
    [
        ("float32", {"float16", "int8_float16"}, "float16"),
        ("float32", {"int8", "float32"}, "auto"),
        ("int8", {"float16", "int8_float16"}, "auto"),
    ],
)
def test_teacher_decodes_in_float16_where_the_card_has_it(
    models, monkeypatch, weights, card, wanted
):
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: card)
    info = replace(read_model_info(models / "teacher"), weights=weights)
    assert engine.compute_type(info, gpu=True, int8=True) == wanted


def on_a_card_with_room_for(lines, folder, monkeypatch):
    def fail():
        raise RuntimeError("CUDA failed with error out of memory")

    def start(self, batch, search):
        return real(self, batch, search) if len(batch) <= lines else [SimpleNamespace(result=fail)]

    real = engine.CTranslate2Engine._started
    monkeypatch.setattr(engine.CTranslate2Engine, "_started", start)
    monkeypatch.setattr(engine, "ctranslate2_device", lambda _: "cpu")
    monkeypatch.setattr(engine, "compute_type", lambda *_: "int8")
    return Translator(folder, gpu=True)


def test_batch_that_the_card_has_no_memory_for_is_split(models, monkeypatch):
    wanted = Translator(models / "teacher").translate(LINES)
    assert on_a_card_with_room_for(3, models / "teacher", monkeypatch).translate(LINES) == wanted


def test_card_without_memory_for_one_line_is_a_plain_error(models, monkeypatch):
    monkeypatch.setattr(engine, "ctranslate2_problem", lambda error: f"cause: {error}")
    with pytest.raises(UserError, match=r"cause: .*out of memory"):
        on_a_card_with_room_for(0, models / "teacher", monkeypatch).translate(LINES)


def test_shard_is_decoded_on_all_the_gpus_of_its_job(models, corpus, folder, monkeypatch):
    def on_cpu(model, device_index, **options):
        asked.append(device_index)
        return real(model, **options)

    real, asked = ctranslate2.Translator, []
    monkeypatch.setattr(ctranslate2, "Translator", on_cpu)
    monkeypatch.setattr(engine, "ctranslate2_device", lambda _: "cpu")
    monkeypatch.setattr(engine, "compute_type", lambda *_: "int8")
    text, compute = corpus("text", ["en"], zip(LINES)), Compute(gpu=True, processes=4)
    decode_shard(folder("out"), text, models / "teacher", 0, 1, 1, compute)
    assert asked == [[0, 1, 2, 3]]
