import os
import re
import resource
import subprocess

import pytest
import toy


def test_init_writes_the_schema_that_the_config_names(tmp_path):
    assert toy.stillhouse("init", tmp_path / "new").returncode == 0
    schema = re.search(r"\$schema=(\S+)", (tmp_path / "new/config.yaml").read_text())[1]
    assert '"corpora"' in (tmp_path / "new" / schema).read_text()


@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize(
    "arguments", ["import a --langs en", "score a --ref a --lang en --json", "--help"]
)
def test_output_that_does_not_fit_is_an_error(tmp_path, arguments, unbuffered):
    """A limit on file size cuts a write short, as a disk does that fills up."""
    toy.write(tmp_path / "a", ["A line of text."] * 100)
    with (tmp_path / "out").open("wb") as out:
        ran = subprocess.run(
            toy.command(*arguments.split()),
            cwd=tmp_path,
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
            check=False,
        )
    assert (ran.returncode, ran.stderr) == (1, "error: [Errno 27] File too large\n")


def test_translate_keeps_the_lines_before_a_bad_byte(models):
    good = "".join(f"{line}\n" for line in toy.sentences(5, 1)).encode()
    command = toy.command("translate", models / "student")
    ran = subprocess.run(command, input=good + b"caf\xe9\n", capture_output=True, check=False)
    assert ran.stdout == subprocess.run(command, input=good, capture_output=True, check=True).stdout
    assert ran.stdout.count(b"\n") == 5
    assert ran.returncode == 1
    assert b"standard input, line 6: not UTF-8" in ran.stderr
