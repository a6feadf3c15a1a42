"""An exported package, in argostranslate's own installer, loader, tokenizer and decoding."""

import importlib
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import ctranslate2
import pytest
import toy
from filelock import FileLock

from stillhouse.cli.main import main
from stillhouse.export.argos import argos_language
from stillhouse.subwords.vocabulary import Vocabulary

ARGOS = "argostranslate==1.11.0"
LINES = toy.sentences(10, 2)


@pytest.fixture(scope="module")
def argos_folder(request):
    """argostranslate without its requirements, which would change the versions of ours."""
    folder = request.config.cache.mkdir(ARGOS)
    with FileLock(folder / "lock"):
        if not (folder / "site").exists():
            install = ["install", "--quiet", "--no-deps", "--target", folder / "site", ARGOS]
            subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder / "site"


@pytest.fixture
def installed(argos_folder, tmp_path, monkeypatch):
    """Exports a model, installs the package, and returns Argos's translation object for it.

    Argos's sentence splitters download their models, so a stand-in takes each line as a sentence.
    """
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "ARGOS_PACKAGES_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("ARGOS_INTRA_THREADS", "1")
    monkeypatch.setenv("KMP_DUPLICATE_LIB_OK", "True")  # Argos sets it; this way it is undone
    monkeypatch.setattr(socket.socket, "connect", mock.Mock(side_effect=AssertionError("network")))
    monkeypatch.syspath_prepend(argos_folder)
    minisbd = SimpleNamespace(
        SBDetect=lambda *_, **__: SimpleNamespace(sentences=lambda text: [text]),
        models=SimpleNamespace(list_models=lambda: ["en"]),
    )
    for name, module in {"minisbd": minisbd, "stanza": SimpleNamespace(), "spacy": None}.items():
        monkeypatch.setitem(sys.modules, name, module)

    def install(model, *options):
        out = tmp_path / "model.argosmodel"
        main(["export", "argos", str(model), "--out", str(out), "--force", *map(str, options)])
        importlib.import_module("argostranslate.package").install_from_path(out)
        argos = importlib.import_module("argostranslate.translate")
        return argos.get_translation_from_codes("en", "de").underlying

    yield install
    for name in [name for name in sys.modules if name.startswith("argostranslate")]:
        del sys.modules[name]


def edited(model, folder, **changes):
    info = shutil.copytree(model, folder / "edited") / "model.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | changes))
    return info.parent


def test_argos_translates_as_the_model_does(installed, models):
    argos, pieces = installed(models / "student"), Vocabulary(models / "student/spm.model")
    results = ctranslate2.Translator(str(models / "student"), intra_threads=1).translate_batch(
        pieces.encode(LINES), beam_size=4, length_penalty=0.2, max_batch_size=1
    )
    translated = argos.translate("\n".join(LINES)).split("\n")
    assert translated == pieces.decode([result.hypotheses[0] for result in results])
    assert set(translated) & set(map(toy.in_german, LINES))
    assert str(argos.pkg) == "English → German"
    assert argos.pkg.get_readme().startswith("# student")


def test_public_package_does_not_replace_it(installed, models, monkeypatch):
    """LibreTranslate updates the packages as it starts, unless it has several."""
    package = installed(models / "student").pkg
    public = mock.Mock(from_code="en", to_code="de", package_version="1.9")
    monkeypatch.setattr("argostranslate.package.get_available_packages", lambda: [public])
    package.update()
    public.download.assert_not_called()


def test_bytes_and_spaces_survive_the_tokenizer(installed, models):
    tokenizer = installed(models / "student").pkg.tokenizer
    text = "red 🦉 10² 猫，ﬁn\xa0: <b> dog"
    assert [tokenizer.encode(text)] == Vocabulary(models / "student/spm.model").encode([text])
    assert "<0xF0>" in tokenizer.encode(text)
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert tokenizer.encode(" red   dog ") == tokenizer.encode("red dog")
    assert tokenizer.decode(tokenizer.encode("a_b")) == "a b"  # Argos's own rule, as the docs say


def test_language_tag_goes_before_the_source(installed, models, tmp_path):
    """A word stands in for the tag, as the toy model shows by translating it."""
    argos = installed(edited(models / "baseline", tmp_path, tag="▁cat"))
    assert argos.translate("red dog sees water .") == "katze rot hund sieht wasser ."


def test_argos_takes_the_packaged_splitter(installed, models, tmp_path):
    argos = installed(models / "student", "--splitter", toy.write(tmp_path / "en.onnx", ["rules"]))
    assert Path(argos.sentencizer.lang).read_text() == "rules\n"


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"engine": "fairseq"}, "", "only CTranslate2"),
        ({"hub": {"start": "de"}}, "", "one SentencePiece model"),
        ({"translates": False}, "", "language model"),
        ({"source": "de-CH"}, "", "one code, de"),
        ({}, "--splitter absent.onnx", "absent.onnx"),
        ({}, "--out new/a.zip", "ends in .argosmodel"),
        ({}, "--out old.argosmodel", "exists already"),
    ],
)
def test_refusal_writes_nothing(models, tmp_path, monkeypatch, changes, options, message):
    monkeypatch.chdir(tmp_path)
    old, model = toy.write(tmp_path / "old.argosmodel", ["mine"]), models / "student"
    model = edited(model, tmp_path, **changes)
    with pytest.raises(SystemExit, match=message):
        main(["export", "argos", str(model), "--out", "a.argosmodel", *options.split()])
    assert sorted(tmp_path.iterdir()) == [model, old] and old.read_text() == "mine\n"


def test_languages_have_the_codes_of_argos():
    langs = "deu zh-Hans zh-TW pt pt_BR nb".split()
    assert [argos_language(lang)[0] for lang in langs] == "de zh zt pt pb nb".split()
