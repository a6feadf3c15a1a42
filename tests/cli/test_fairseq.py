"""`stillhouse fairseq` runs each of fairseq's tools, and the commands in the docs work."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import toy
from conftest import ROOT

from stillhouse.cli.main import main
from stillhouse.subwords.vocabulary import Vocabulary

LINES = toy.sentences(8, 2)
# fairseq starts its other ranks in this way, which needs GPUs.
SPAWNS = """
import multiprocessing
if multiprocessing.current_process().name == "MainProcess":
    from fairseq.utils import item
    rank = multiprocessing.get_context("spawn").Process(target=item, args=(1,))
    rank.start()
    rank.join()
    print("second rank ended with", rank.exitcode)
"""


def fairseq(arguments, cwd):
    done = toy.stillhouse("fairseq", *arguments.split(), cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_preprocess_generate_with_our_checkpoint_and_train(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["stillhouse"])
    model = models / "teacher"
    pieces = Vocabulary(model / "spm.model")
    for lang, lines in {"en": LINES, "de": list(map(toy.in_german, LINES))}.items():
        toy.write(tmp_path / f"text.{lang}", map(" ".join, pieces.encode(lines)))
    texts = "--trainpref text --validpref text --testpref text"
    dictionary = f"--srcdict {model}/dict.txt --joined-dictionary"
    main(f"fairseq preprocess -s en -t de {texts} {dictionary} --destdir bin".split())

    quick = "--cpu --num-workers 0 --max-tokens 512"
    printed = fairseq(f"generate bin --path {model}/checkpoint.pt --beam 1 {quick}", tmp_path)
    found = dict(re.findall(r"^H-(\d+)\t\S+\t(.*)", printed, re.MULTILINE))
    translated = pieces.decode([found[str(n)].split() for n in range(len(LINES))])
    assert sum(a == toy.in_german(b) for a, b in zip(translated, LINES, strict=True)) >= 6

    toy.write(tmp_path / "ranks/__init__.py", [SPAWNS])
    shape = "--arch lstm --encoder-embed-dim 8 --decoder-embed-dim 8 --decoder-out-embed-dim 8"
    budget = "--optimizer adam --lr 0.01 --max-update 2"
    printed = fairseq(f"train bin {shape} {budget} {quick} --user-dir ranks", tmp_path)
    assert (tmp_path / "checkpoints/checkpoint_last.pt").exists()
    assert "second rank ended with 0" in printed


def test_help_is_the_tools_own(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["stillhouse"])
    with pytest.raises(SystemExit, match="0"):
        main(["fairseq", "generate", "--help"])
    assert "--lenpen" in capsys.readouterr().out


def test_commands_in_the_docs_run(finished_copy):
    """The toy experiment stands in for the demo."""
    (finished_copy / "results/demo").symlink_to("toy")
    toy.save_config(finished_copy, toy.config())
    toy.write(finished_copy / "in.en", ["old cat sleeps ."])
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("compare.md", "export.md"))
    script = "".join(re.findall("```sh\n(.*?)```", pages, re.DOTALL))
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=finished_copy, env=env, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert "B - A" in done.stdout and "\talt katze schläft .\n" in done.stdout
    for written in ("distilled.tmx", "back.de.gz", "en-de.argosmodel"):
        assert (finished_copy / written).exists()
