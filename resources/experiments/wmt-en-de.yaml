# yaml-language-server: $schema=../config.schema.json
# WMT-scale English to German, for a GPU cluster. docs/cluster.md estimates what it takes.
# Only its dry run is tested. Each corpus has terms of its own; most are for research.
name: wmt-en-de
pairs: [en-de]

corpora:
  europarl: {mtdata: Statmt-europarl-10}
  commentary: {mtdata: Statmt-news_commentary-16}
  rapid: {mtdata: Tilde-rapid-2019}
  commoncrawl: {mtdata: Statmt-commoncrawl_wmt13-1, clean: {shards: 4}}
  paracrawl: {opus: ParaCrawl/v5, clean: {shards: 40}}
  news: {mtdata: Statmt-news_crawl-2021, monolingual: true, clean: {shards: 40}}
valid: {sacrebleu: wmt19}
tests:
  wmt20: {sacrebleu: wmt20}
  wmt22: {sacrebleu: wmt22}

hardware: {device: gpu, devices: 4, threads: 4}
systems:
  teacher: {hardware: {nodes: 2}} # the default recipe chooses all the rest
