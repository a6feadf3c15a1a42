"""The stages: the function that does each, its rule, and its version.

Calling a stage, as in `stages.clean(corpus=..., rules=...)`, describes a job and runs nothing.
mypy checks those arguments against the function's own.

Raise a version whenever a change alters what its stage writes. Stored results of the old
version are then no longer used. `tests/runs/test_stage_versions.py` catches a forgotten one.
"""

from typing import TYPE_CHECKING

from stillhouse.graph.jobs import Deferred, Stage

if TYPE_CHECKING:
    import stillhouse.align.mine
    import stillhouse.augment.corpus
    import stillhouse.check.job
    import stillhouse.check.lock
    import stillhouse.check.text
    import stillhouse.corpus.catalogues
    import stillhouse.corpus.clean
    import stillhouse.corpus.deduplicate
    import stillhouse.corpus.dropped
    import stillhouse.corpus.fetch
    import stillhouse.corpus.holdout
    import stillhouse.corpus.langid
    import stillhouse.corpus.named
    import stillhouse.corpus.read
    import stillhouse.crawl.extract
    import stillhouse.crawl.pairs
    import stillhouse.crawl.spider
    import stillhouse.decode.shards
    import stillhouse.embed.encoder
    import stillhouse.export.adopt
    import stillhouse.export.card
    import stillhouse.export.ctranslate2_folder
    import stillhouse.export.package
    import stillhouse.export.weights
    import stillhouse.model.hub_encoder
    import stillhouse.report.counts
    import stillhouse.report.efficiency
    import stillhouse.report.held_out
    import stillhouse.report.page
    import stillhouse.report.scores
    import stillhouse.score.comet
    import stillhouse.score.evaluate
    import stillhouse.score.measure
    import stillhouse.score.robustness
    import stillhouse.subwords.binarise
    import stillhouse.subwords.given
    import stillhouse.subwords.learn
    import stillhouse.subwords.vectors
    import stillhouse.subwords.word_alignment
    import stillhouse.train.finetune
    import stillhouse.train.launch
    import stillhouse.train.perplexity
else:
    stillhouse = Deferred("stillhouse")  # or loading the Snakefile would import torch

# The first name of each is its folder in the store, and the second its rule.
fetch = Stage("fetch", "fetch", stillhouse.corpus.fetch.fetch)
fetch_from_hub = Stage(
    "fetch_from_hub", "fetch", stillhouse.corpus.fetch.fetch_from_hub, keyed_none=["file"]
)
fetch_named = Stage("fetch_named", "fetch", stillhouse.corpus.named.fetch_named, 2)
convert_encoder = Stage("encoder", "convert_encoder", stillhouse.embed.encoder.convert_encoder)
crawl = Stage("crawl", "crawl", stillhouse.crawl.spider.crawl)
extract = Stage("extract", "extract", stillhouse.crawl.extract.extract_pages, 2)
align = Stage("align", "align", stillhouse.crawl.pairs.align_pages, 2)
mine = Stage("mine", "mine", stillhouse.align.mine.mine_corpora, 2)
read = Stage("read", "read", stillhouse.corpus.read.read_source, 3, keyed_none=["columns"])
read_named = Stage("read_named", "read", stillhouse.corpus.named.read_named, 3)
read_catalogues = Stage("read_catalogues", "read", stillhouse.corpus.catalogues.read_catalogues, 2)
read_crawled = Stage(
    "read_crawled", "read", stillhouse.crawl.pairs.crawled_text, keyed_none=["lang"]
)

language_id = Stage("language_id", "language_id", stillhouse.corpus.langid.train_language_id, 2)
clean = Stage("clean", "clean", stillhouse.corpus.clean.clean_corpus, 2, resources=["noise.json"])
hold_out = Stage("hold_out", "hold_out", stillhouse.corpus.holdout.hold_out, 2)
draw_held_out = Stage("draw_held_out", "hold_out", stillhouse.corpus.holdout.draw_held_out)
deduplicate = Stage(
    "gather", "deduplicate", stillhouse.corpus.deduplicate.deduplicate, 2, keyed_none=["limit"]
)
augment = Stage("vary", "augment", stillhouse.augment.corpus.augment_corpus, 2)

subwords = Stage("subwords", "subwords", stillhouse.subwords.learn.learn_subwords)
import_subwords = Stage("given_subwords", "subwords", stillhouse.subwords.given.import_subwords)
binarise = Stage("binarise", "binarise", stillhouse.subwords.binarise.binarise)
shortlist = Stage("shortlist", "shortlist", stillhouse.subwords.word_alignment.write_shortlist)
fertilities = Stage(
    "fertilities", "fertilities", stillhouse.subwords.word_alignment.write_fertilities
)
embeddings = Stage("vectors", "embeddings", stillhouse.subwords.vectors.learn_vectors)

train = Stage("train", "train", stillhouse.train.launch.train_model, 2)
finetune = Stage("finetune", "finetune", stillhouse.train.finetune.finetune_hub, 2)
trim_encoder = Stage(
    "hub_encoder", "trim_encoder", stillhouse.model.hub_encoder.trim_encoder, keyed_none=["layer"]
)
package = Stage("package", "package", stillhouse.export.package.package_model, 2)
import_folder = Stage(
    "adopt_folder", "import_model", stillhouse.export.adopt.adopt_folder, 2, keyed_none=["beam"]
)
import_fairseq = Stage(
    "adopt_fairseq", "import_model", stillhouse.export.adopt.adopt_fairseq, 2, keyed_none=["beam"]
)
import_hub = Stage(
    "adopt_hub", "import_model", stillhouse.export.adopt.adopt_hub, 2, keyed_none=["beam"]
)
folder_weights = Stage("folder_weights", "import_model", stillhouse.export.weights.folder_weights)
checkpoint_weights = Stage(
    "checkpoint_weights", "import_model", stillhouse.export.weights.checkpoint_weights
)
import_ctranslate2 = Stage(
    "adopt_ctranslate2", "import_model", stillhouse.export.ctranslate2_folder.adopt_ctranslate2
)
decode = Stage("decode", "decode", stillhouse.decode.shards.decode_shard, 2)
merge = Stage("merge", "merge", stillhouse.decode.shards.merge_shards, 2)

translate = Stage("test", "translate", stillhouse.score.evaluate.translate_test, 3)
import_translation = Stage("outside", "import_translation", stillhouse.score.evaluate.take_output)
score = Stage("score", "score", stillhouse.score.evaluate.score_test, 2)
comet = Stage("comet", "comet", stillhouse.score.comet.score_comet)
perplexity = Stage("perplexity", "perplexity", stillhouse.train.perplexity.score_perplexity)
robustness = Stage("robustness", "robustness", stillhouse.score.robustness.score_robustness, 2)
measure = Stage("measure", "measure", stillhouse.score.measure.measure_models, 2)

# The stages of `stillhouse check`. Under the name `train`, a profile treats them as training.
check_text = Stage("check_text", "generate_text", stillhouse.check.text.write_texts)
check_hardware = Stage("check_hardware", "train", stillhouse.check.job.check_hardware)
check_lock = Stage("check_lock", "train", stillhouse.check.lock.check_lock)

# These write the results that users read. They take moments, so the store does not keep them.
publish_model = Stage(
    "model", "publish_model", stillhouse.export.card.publish_model, 2, resources=["model-card.md"]
)
publish_translation = Stage(
    "translation", "publish_translation", stillhouse.score.evaluate.publish_output
)
publish_held_out = Stage(
    "held_out", "publish_held_out", stillhouse.report.held_out.publish_held_out
)
scores_table = Stage("scores", "scores_table", stillhouse.report.scores.write_scores, 2)
summary_table = Stage("summary", "summary_table", stillhouse.report.scores.write_summary)
lengths_table = Stage("lengths", "lengths_table", stillhouse.report.scores.write_lengths)
efficiency_table = Stage(
    "efficiency", "efficiency_table", stillhouse.report.efficiency.write_efficiency, 2
)
robustness_table = Stage(
    "robustness", "robustness_table", stillhouse.report.efficiency.write_robustness, 2
)
compute_table = Stage("compute", "compute_table", stillhouse.report.efficiency.write_compute)
lines_table = Stage("lines", "lines_table", stillhouse.report.counts.write_counts, 2)
dropped_table = Stage("dropped", "dropped_table", stillhouse.corpus.dropped.write_dropped)
html_report = Stage(
    "report",
    "html_report",
    stillhouse.report.page.write_report,
    2,
    resources=["report/page.html", "report/search.js", "report/style.css"],
)
