"""A project's second month, as docs/updating.md tells it: update, compare, prune and export."""

import json
import random
import shutil
import zipfile

import pandas as pd
import toy

from stillhouse.corpus.folder import column_of

NEW_WORDS = {"horse": "pferd", "yellow": "gelb", "jumps": "springt", "river": "fluss"}
FILTER = "def no_drafts(text):\n    return 'draft' not in text['en']"
DATA = {
    "name": "shop",
    "pairs": ["en-de"],
    "corpora": {"memory": {"path": "memory/*.tsv", "langs": ["en", "de"]}},
    "valid": {"holdout": "memory", "size": 40},
    "tests": {"old": {"holdout": "memory", "size": 100}},
    "clean": {"language_id": "none", "skip": ["unlikely pair"]},
    "subwords": {"size": 500},
    "benchmark": False,
    "hardware": {"threads": 1},
}
SURE = {**toy.LEARNS, "updates": 400, "validate_every": 400}
FIRST_MONTH = DATA | {
    "systems": {
        "teacher": toy.system(["memory"], SURE),
        "student": toy.system(
            [{"distill": "memory", "with": "teacher"}], SURE, export="int8", robust=False
        ),
    }
}
SECOND_MONTH = DATA | {
    "corpora": DATA["corpora"]
    | {
        "batch": {
            "path": "batch.tsv",
            "langs": ["en", "de"],
            "clean": {"filters": "my.py:no_drafts"},
        }
    },
    "tests": DATA["tests"] | {"new": {"holdout": "batch", "size": 100}},
    "systems": {
        "january": {"pretrained": "shipped/january", "scored": False},
        "student": {
            "init": "january",
            "data": ["memory", {"corpus": "batch", "weight": 2}],
            "training": {"updates": 150, "batch_tokens": 512, "dropout": 0},
            "export": "int8",
        },
    },
}


def pairs(lines):
    words = toy.WORDS | NEW_WORDS
    return [f"{line}\t{' '.join(words.get(word, word) for word in line.split())}" for line in lines]


def with_new_words(count):
    draw, sentences = random.Random(0), map(str.split, toy.sentences(count, 20))
    for words in sentences:
        words[draw.randrange(len(words) - 1)] = draw.choice(list(NEW_WORDS))
        yield " ".join(words)


def test_second_month(tmp_path):
    def stillhouse(*arguments, **options):
        ran = toy.stillhouse(*arguments, cwd=tmp_path, **options)
        assert ran.returncode == 0, ran.stderr
        return ran

    def trained():
        return {each.parent for each in tmp_path.glob("results/.store/train/*/checkpoint.pt")}

    def sentences(job):
        return list(column_of(results / "work" / job, "en"))

    results = tmp_path / "results/shop"
    student = results / "en-de/models/student"

    # Train, and ship the student.
    toy.write(tmp_path / "memory/january.tsv", pairs(toy.sentences(1500, 0)))
    toy.build(tmp_path, FIRST_MONTH)
    shutil.copytree(student, tmp_path / "shipped/january")
    assert not list(student.glob("*.pt"))
    first_models, old_test = trained(), sentences("hold_out/tests.old.de-en")
    learnt = sentences("deduplicate/memory.de-en")

    # The memory grows and a batch arrives. Go on from the shipped folder, without its systems.
    toy.write(tmp_path / "memory/february.tsv", pairs(toy.sentences(500, 1)))
    toy.write(tmp_path / "batch.tsv", pairs([*with_new_words(600), "the draft dog runs ."]))
    toy.write(tmp_path / "my.py", [FILTER])
    toy.save_config(tmp_path, SECOND_MONTH)
    stillhouse("run", "--cores=1")
    (update,) = trained() - first_models
    assert sentences("hold_out/tests.old.de-en") == old_test
    learnt += [
        line for text in results.glob("work/deduplicate/*") for line in column_of(text, "en")
    ]
    assert set(learnt).isdisjoint(old_test + sentences("hold_out/tests.new.de-en"))
    dropped = pd.read_csv(results / "dropped.tsv", sep="\t").query("reason == 'no_drafts'")
    assert list(dropped.text_2) == ["the draft dog runs ."]

    # Compare: it has learnt the new words, and has not forgotten the old.
    old, new = (
        json.loads(
            stillhouse("compare", "shipped/january", "student", "--test", test, "--json").stdout
        )
        for test in ("old", "new")
    )
    before, after = (score["bleu"] for score in old["scores"])
    assert after >= before - 0.5 > 90
    before, after = (score["bleu"] for score in new["scores"])
    assert after > before + 20
    best = new["better"][0]
    assert set(NEW_WORDS.values()) & set(best["b"].split()) - set(best["a"].split())

    # Prune: last month's models go, and nothing has to be made again.
    assert "Freed" in stillhouse("prune").stdout
    assert trained() == {update}
    assert "Nothing to be done" in stillhouse("run", "--cores=1").stderr

    # Export the batch as it was trained on, and the student.
    stillhouse("export", "corpus", "batch", "--out", "batch.tmx")
    exported = stillhouse("import", "batch.tmx", "--langs", "en", "de").stdout.splitlines()
    assert exported == pairs(sentences("deduplicate/batch.de-en"))
    stillhouse("export", "argos", student, "--out", "en-de.argosmodel")
    with zipfile.ZipFile(tmp_path / "en-de.argosmodel") as package:
        (weights,) = (name for name in package.namelist() if name.endswith("/model.bin"))
        assert package.read(weights) == (student / "model.bin").read_bytes()
