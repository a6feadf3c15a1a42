import logging
from pathlib import Path
from types import SimpleNamespace

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.export.adopt import language_settings
from stillhouse.graph.experiment import experiment_graph
from stillhouse.text.languages import base_language, choose, closest, code_of_name


@pytest.mark.parametrize("code", ["de", "deu", "ger", "de-DE", "DE_at", "deu_Latn", "de_DE.UTF-8"])
def test_one_spelling_of_languages(code):
    assert base_language(code) == "de"
    assert closest("de", ("en", code)) == closest("deu_Latn", ("en", code)) == code


@pytest.mark.parametrize(
    ("lang", "offered", "expected"),
    [
        ("pt-BR", "pt-PT pt-BR", "pt-BR"),
        ("pt-BR", "por pob", "pob"),
        ("pt-BR", "pt pt_br", "pt_br"),
        ("pt", "pob por", "por"),
        ("pt-PT", "pob por", "por"),
        ("es-MX", "es es-ES es-419", "es-419"),
        ("en-AU", "en-US en-GB", "en-GB"),
        ("zh", "zh-TW zh-CN", "zh-CN"),
        ("zh-TW", "zhs zht", "zht"),
        ("zh-Hant", "zh-CN", None),
        ("zh", "yue_Hant", None),
        ("sr-Latn", "sr@latin", "sr@latin"),
        ("sr-Latn", "sr sr_RS@ijekavianlatin sr@Latn", "sr@Latn"),
        ("sr-Cyrl", "sr@latin", None),
        ("uz-Cyrl", "uz uz@cyrillic", "uz@cyrillic"),
        ("ca", "ca@valencia ca_ES", "ca_ES"),
        ("fa", "prs_Arab pes_Arab", "pes_Arab"),
        ("fa-AF", "pes_Arab prs_Arab", "prs_Arab"),
        ("no", "nn-NO nb-NO", "nb-NO"),
        ("no", "nb no-NO", "no-NO"),
        ("nb", "nn no", "no"),
        ("no", "nn", None),
        ("nn", "no nb", None),
        ("tl", "fil-PH", "fil-PH"),
        ("fil", "tl_XX", "tl_XX"),
        ("ps", "pbt_Arab", "pbt_Arab"),
        ("ar", "arz_Arab ary_Arab", None),
        ("ms", "ind_Latn", None),
        ("ak", "twi_Latn aka_Latn", "aka_Latn"),
        ("tw", "aka_Latn twi_Latn", "twi_Latn"),
        ("kor_Hang", "ko-KR", "ko-KR"),
        ("azb_Arab", "azb", "azb"),
    ],
)
def test_closest_variant_and_never_another_script_or_language(lang, offered, expected):
    assert closest(lang, tuple(offered.split())) == expected
    assert closest(lang, tuple(offered.split()[::-1])) == expected


def test_each_code_of_m2m_100_finds_its_language_in_nllb():
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

    found = {code: closest(code, tuple(NLLB)) for code in M2M["m2m100"]}
    assert [code for code in found if not found[code]] == ["br", "fy"]  # NLLB lacks these
    assert all(closest(best, tuple(found)) == code for code, best in found.items() if best)


codes = st.from_regex(r"(?a)(de|zh|sr|\w{0,4})([-_@.]\w{0,5}){0,3}", fullmatch=True)


@given(codes, st.lists(codes | st.text(max_size=5), max_size=4))
def test_any_spelling_gets_an_offered_code_or_none(lang, offered):
    assert closest(lang, tuple(offered)) in [*offered, None]
    assert closest(lang, (*offered, lang)) == lang


def test_choice_is_logged_and_can_be_overridden(caplog):
    caplog.set_level(logging.INFO)
    assert choose("de", ["eng", "deu_Latn"], "a") == "deu_Latn"
    assert not caplog.text
    assert choose("fa", ["prs_Arab", "pes_Arab"], "a") == "pes_Arab"
    assert "a: taking pes_Arab for fa, not prs_Arab; `codes: {fa: prs_Arab}`" in caplog.text
    assert choose("fa", ["prs_Arab", "pes_Arab"], "a", "prs-arab") == "prs_Arab"
    assert choose("fa", ["pes_Arab"], "a", "prs_Arab") is None


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Englisch", "en"),
        ("Bahasa Indonesia", "id"),
        ("Portuguese (Brazil)", "pt-BR"),
        ("Chinese (Traditional)", "zh-Hant"),
        ("English (UK)", "en-GB"),
        ("Germany", None),
        ("English is fun", None),
    ],
)
def test_names_of_languages(name, code):
    assert code_of_name(name) == code


def settings_of(kind, tokens, source, target, codes=None):
    tokenizer = SimpleNamespace(
        all_special_tokens=tokens, get_vocab=lambda: tokens, source_lang="en", target_lang="roa"
    )
    config = SimpleNamespace(model_type=kind)
    return language_settings(Path("model"), config, tokenizer, source, target, codes)


def test_hub_models_get_the_same_choice_and_override():
    nllb = ["</s>", "eng_Latn", "prs_Arab", "pes_Arab"]
    assert settings_of("m2m_100", nllb, "fa", "en")["source"] == "pes_Arab"
    assert settings_of("m2m_100", nllb, "en", "fa", {"fa": "prs_Arab"})["start"] == "prs_Arab"
    with pytest.raises(ValueError, match=r"no code fas; .*`codes: .* from prs_Arab, pes_Arab"):
        settings_of("m2m_100", nllb, "en", "fa", {"fa": "fas"})
    assert settings_of("marian", [">>por<<", ">>pob<<"], "en", "pt-BR")["prompt"] == ">>pob<<"
    assert settings_of("marian", [">>", "a"], "en", "pt")["prompt"] == ""


def test_codes_of_a_system_reach_its_model():
    tuning = {"data": "real", "updates": 2}
    system = {"pretrained": "owner/model", "codes": {"de": "gsw_Latn"}, "finetune": tuning}
    jobs = experiment_graph(toy.config(systems={"hub": system})).jobs.values()
    given = {job.rule: job.arguments["codes"] for job in jobs if job.arguments.get("codes")}
    assert given == dict.fromkeys(["finetune", "import_model"], system["codes"])
