import subprocess

import pytest
import toy

from stillhouse.install import COMET_PINS, own_environment
from stillhouse.report.formats import read_table

TINY_MODEL = """
import pathlib, sys, comet, pytorch_lightning, torch, transformers, yaml
encoder, model = pathlib.Path("encoder").resolve(), pathlib.Path("comet")
(model / "checkpoints").mkdir(parents=True)
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sys.argv[1:]]
pathlib.Path("vocab.txt").write_text("\\n".join(words))
transformers.BertTokenizerFast("vocab.txt").save_pretrained(encoder)
torch.manual_seed(0)
shape = transformers.BertConfig(len(words), 16, 1, 2, 16)
transformers.BertModel(shape).save_pretrained(encoder)
metric = comet.models.RegressionMetric(
    encoder_model="BERT", pretrained_model=str(encoder), hidden_sizes=[8]
)
settings = dict(metric.hparams)
(model / "hparams.yaml").write_text(yaml.dump(settings))
state = {"state_dict": metric.state_dict(), "hyper_parameters": settings}
state["pytorch-lightning_version"] = pytorch_lightning.__version__
torch.save(state, model / "checkpoints/model.ckpt")
sources, references = (open(f"data/test.{lang}").read().splitlines() for lang in ("en", "de"))
lines = [{"src": s, "mt": r, "ref": r} for s, r in zip(sources, references)]
print(100 * metric.predict(lines, gpus=0, num_workers=0, progress_bar=False).system_score)
"""


def test_comet_runs_in_its_own_environment_and_adds_a_column(project):
    command = [own_environment(COMET_PINS), "-I", "-c", TINY_MODEL, *toy.ENGLISH, *toy.GERMAN]
    made = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert made.returncode == 0, made.stderr
    settings = toy.config(systems={"right": {"translations": "data/test.de"}}, comet="comet")
    toy.build(project, settings)
    table = read_table(project / "results/toy/scores.tsv").set_index("system")
    assert table.comet["right"] == pytest.approx(float(made.stdout.split()[-1]), abs=0.01)
    assert "COMET" in (project / "results/toy/scores.md").read_text()
