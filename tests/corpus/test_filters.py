"""The user's own filters."""

import sys

import pytest
import toy

from stillhouse.corpus.filters import Filter, source_files
from stillhouse.corpus.folder import rows_of
from stillhouse.errors import UserError

NO_ANIMAL = "from animals import WORD\ndef no_animal(pair):\n    return WORD not in pair['en']"


@pytest.fixture(autouse=True)
def own_modules(tmp_path, monkeypatch):
    """Each test imports its own files, as each job of a run does."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    for name in ("animals", "mine", "mine.checks"):
        sys.modules.pop(name, None)


def test_drops_are_counted_by_name_and_an_edit_cleans_again(project):
    toy.write(project / "code/checks.py", [NO_ANIMAL])
    config = toy.one_system()
    config["clean"] |= {"filters": "code/checks.py:no_animal", "skip": ["unlikely pair"]}
    cleaned = project / "results/toy/work/clean/real.de-en"
    for word in ("dog", "cat"):
        toy.write(project / "code/animals.py", [f"WORD = {word!r}"])
        sys.modules.pop("animals", None)
        assert "clean" in {job.rule for job in toy.build(project, config, until="subwords")}
        having = sum(word in line for line in toy.sentences(1500, 0))
        assert toy.counts(cleaned) == {0: {"no_animal": having, "kept": 1500 - having}}
        assert not any(word in english for _, english in rows_of(cleaned))
    assert not toy.build(project, config, until="subwords")


def test_installed_module_is_known_by_all_of_its_package(tmp_path):
    files = [
        toy.write(tmp_path / "site/mine/__init__.py", []),
        toy.write(tmp_path / "site/mine/checks.py", ["short = lambda text: len(text['de']) < 4"]),
    ]
    sys.path.append(str(tmp_path / "site"))
    assert source_files("mine.checks:short") == files
    assert Filter("mine.checks:short", ["de"]).keeps([["ja"], ["nein"]]) == [True, False]


@pytest.mark.parametrize(
    ("named", "code", "message"),
    [
        (
            "f.py:f",
            "def f(pair):\n    return pair['fr']",
            "on “a ⇔ b”: f.py, line 2: KeyError: 'fr'",
        ),
        ("f.py:f", "def f(pair):\n    exit(3)", "f.py, line 2: SystemExit: 3"),
        ("f.py:f", "def f(one, other): ...", "missing 1 required positional argument"),
        ("f.py:f", "\nimport absent", "cannot be loaded: f.py, line 2: ModuleNotFoundError"),
        ("f.py:f", "\ndef f(pair)", "f.py, line 2: expected ':'"),
        ("f.py:g", "g = 1", "f.py has no function g"),
        ("f.py:kept", "def kept(pair): ...", "rename it"),
        ("g.py:f", "", "there is no file g.py"),
        ("absent.f:f", "", "no module absent is installed"),
    ],
)
def test_faulty_filter_is_a_clear_error(tmp_path, named, code, message):
    toy.write(tmp_path / "f.py", [code])
    with pytest.raises(UserError) as error:
        Filter(named, ["en", "de"]).keeps([["a", "b"]])
    assert message in str(error.value)


def test_config_refuses_what_names_no_function(project):
    with pytest.raises(UserError, match=r"clean\.filters\.0: 'f\.py' is not a function such as"):
        toy.graph_of(project, toy.config(clean={"filters": ["f.py"]}))
