"""The store's entries: whole or absent, and known by their content alone."""

import shutil

import pytest
import toy

from stillhouse.errors import UserError
from stillhouse.runtime.digests import file_sha256, json_sha256
from stillhouse.store.entries import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def writing(text):
    return lambda out, work: (out / "data").write_text(text)


def test_half_written_output_is_never_an_entry(store):
    def fail(out, work):
        (out / "half").touch()
        (work / "progress").touch()
        raise KeyboardInterrupt

    def finish(out, work):
        assert (work / "progress").exists()
        (out / "whole").touch()

    entry = store.entry("stage", "key")
    with pytest.raises(KeyboardInterrupt):
        store.make(entry, fail)
    assert store.make(entry, finish)
    assert [file.name for file in entry.glob("[!.]*")] == ["whole"]
    assert not store.make(entry, fail)


@pytest.mark.parametrize("size", [10, 1_000_000])
@pytest.mark.parametrize("damage", ["truncate", "delete", "same size and date"])
def test_damaged_entry_is_computed_again(store, size, damage):
    store.make(entry := store.entry("stage", "key"), writing("a" * size))
    assert store.has(entry)
    file, before = entry / "data", shutil.copy2(entry / "data", store.root / "before")
    file.unlink() if damage == "delete" else file.write_text("b" * size * (damage != "truncate"))
    if damage == "same size and date":
        shutil.copystat(before, file)
    assert store.make(entry, writing("a" * size))
    assert file.read_text() == "a" * size


def test_file_put_beside_an_entrys_own_changes_nothing(store):
    store.make(entry := store.entry("stage", "key"), writing("a"))
    before = store.checksum(entry)
    toy.write(entry / "unpacked.tsv", ["mine"])
    assert (store.has(entry), store.checksum(entry)) == (True, before)


def test_copy_of_an_entry_is_known_by_its_content(store, tmp_path):
    store.make(entry := store.entry("stage", "key"), writing("a"))
    copy = shutil.copytree(entry, tmp_path / "copy")
    assert store.checksum(copy) == store.checksum(entry)
    (copy / ".sha256").write_text(store.checksum(entry))
    (copy / "data").write_text("b")
    assert store.checksum(copy) != store.checksum(entry)


def test_forced_entry_is_computed_once_in_a_run_and_the_old_one_kept(store):
    store.make(entry := store.entry("stage", "key"), writing("a"))
    assert [store.make(entry, writing(text), "run") for text in "bc"] == [True, False]
    assert [(each / "data").read_text() for each in (entry, entry.with_suffix(".old"))] == [
        "b",
        "a",
    ]


def test_entry_of_the_first_format_is_reused_while_it_is_whole(store):
    entries = [store.entry("stage", key) for key in ("whole", "cut")]
    for entry in entries:
        file = toy.write(entry / "data", ["text"])
        toy.write(entry / "counts.json", ["[]"])
        (entry / ".sha256").write_text(json_sha256({"data": file_sha256(file)}))
    (entries[1] / "data").write_text("te")
    assert [store.has(entry) for entry in entries * 2] == [True, False] * 2
    assert store.checksum(entries[0]) == (entries[0] / ".sha256").read_text()


def test_corpus_rewritten_while_it_is_read_is_not_stored(project, monkeypatch):
    from stillhouse.corpus import read

    def rewriting(out, files, **settings):
        content = files[0].read_bytes()
        files[0].write_bytes(b"")
        toy.write(out / "text", ["what little there was"])
        files[0].write_bytes(content)

    monkeypatch.setattr(read, "read_source", rewriting)
    with pytest.raises(UserError, match=r"data/test\.de changed while it was being read"):
        toy.build(project, toy.untrained())
    assert not list(project.glob("results/.store/read/*/text"))
