"""The kinds of step: which function does each, under which rule, at which version.

Raise a version whenever a change alters what its stage writes. Stored results of the old
version are then no longer used. `tests/test_stage_versions.py` catches a forgotten one.
"""

from typing import NamedTuple


class Stage(NamedTuple):
    rule: str
    function: str
    version: int = 1


STAGES = {
    "fetch": Stage("fetch", "corpus.fetch:fetch"),
    "fetch_from_hub": Stage("fetch", "corpus.fetch:fetch_from_hub"),
    "fetch_named": Stage("fetch", "corpus.named:fetch_named"),
    "encoder": Stage("fetch", "align.encoder:convert_encoder"),
    "crawl": Stage("crawl", "crawl.spider:crawl"),
    "extract": Stage("extract", "crawl.extract:extract_pages"),
    "align": Stage("align", "crawl.pairs:align_pages"),
    "mine": Stage("align", "align.mine:mine_corpora"),
    "read_crawled": Stage("read", "crawl.pairs:crawled_text"),
    "read": Stage("read", "corpus.read:read_source", 2),
    "read_named": Stage("read", "corpus.named:read_named", 2),
    "read_catalogues": Stage("read", "corpus.catalogues:read_catalogues"),
    "hold_out": Stage("read", "corpus.holdout:hold_out"),
    "language_id": Stage("language_id", "corpus.langid:train_language_id", 2),
    "clean": Stage("clean", "corpus.clean:clean_corpus"),
    "gather": Stage("gather", "corpus.deduplicate:deduplicate"),
    "subwords": Stage("subwords", "subwords.learn:learn_subwords"),
    "binarise": Stage("binarise", "subwords.binarise:binarise"),
    "vary": Stage("vary", "augment.corpus:augment_corpus"),
    "shortlist": Stage("link", "subwords.word_alignment:write_shortlist"),
    "fertilities": Stage("link", "subwords.word_alignment:write_fertilities"),
    "vectors": Stage("vectors", "subwords.vectors:learn_vectors"),
    "hub_encoder": Stage("package", "model.hub_encoder:trim_encoder"),
    "finetune": Stage("train", "train.finetune:finetune_hub"),
    "train": Stage("train", "train.launch:train_model", 2),
    "package": Stage("package", "export.package:package_model"),
    "adopt_folder": Stage("package", "model.adopt:adopt_folder"),
    "adopt_fairseq": Stage("package", "model.adopt:adopt_fairseq"),
    "adopt_hub": Stage("package", "model.adopt:adopt_hub"),
    "decode": Stage("decode", "decode.shards:decode_shard"),
    "merge": Stage("merge", "decode.shards:merge_shards"),
    "test": Stage("test", "score.evaluate:translate_test", 2),
    "outside": Stage("read", "score.evaluate:take_output"),
    "score": Stage("score", "score.evaluate:score_test", 2),
    "perplexity": Stage("test", "train.perplexity:score_perplexity"),
    "robustness": Stage("test", "score.robustness:score_robustness"),
    "measure": Stage("measure", "score.measure:measure_models"),
    "comet": Stage("comet", "score.comet:score_comet"),
    # The steps of `stillhouse check`. Those under `train` get their `hardware` as training does.
    "check_text": Stage("subwords", "check.text:write_texts"),
    "check_hardware": Stage("train", "check.job:check_hardware"),
    "check_lock": Stage("train", "check.lock:check_lock"),
    # These write the named results. They take moments, so their output is not stored.
    "publish_model": Stage("publish_model", "export.card:publish_model"),
    "publish_output": Stage("publish_output", "score.evaluate:publish_output"),
    "scores_table": Stage("table", "report.scores:write_scores"),
    "summary_table": Stage("table", "report.scores:write_summary"),
    "lengths_table": Stage("table", "report.scores:write_lengths"),
    "efficiency_table": Stage("table", "report.efficiency:write_efficiency"),
    "robustness_table": Stage("table", "report.efficiency:write_robustness"),
    "compute_table": Stage("table", "report.efficiency:write_compute"),
    "count_table": Stage("count_table", "report.counts:write_counts"),
    "report": Stage("html_report", "report.page:write_report"),
}
