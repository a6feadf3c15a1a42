# yaml-language-server: $schema=../config.schema.json
# One model for English, German and French. It has 29,000 German pairs, 3,000 French ones, and none
# between German and French. domains.yaml has the rows on domain adaptation.
data_from: multi30k.yaml
name: multilingual
pairs: [en-de, en-fr, de-en, fr-en, de-fr, fr-de]
corpora:
  captions: {langs: [en, de]}
  french:
    url: "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.{lang}.gz"
    sha256:
      en: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
      fr: 622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
    langs: [en, fr]
    lines: 3000
subwords: {size: 6000, corpora: [captions, french]}
baseline: bilingual
benchmark: false

systems:
  # Each direction has 300 updates, alone or in the shared model.
  bilingual:
    model: tiny
    data: &all [captions, french]
    training: &brief {updates: 300, batch_tokens: 1024, validate_every: 1200}
    only: [en-de, en-fr]
  multilingual: &shared
    model: tiny
    data: *all
    pairs: [en-de, en-fr, de-en, fr-en]
    training: {<<: *brief, updates: 1200}
  temperature-1: {<<: *shared, training: {<<: *brief, updates: 1200, temperature: 1}}
  language-adapters:
    <<: *shared
    init: multilingual
    model: {preset: tiny, adapters: 40, adapters_per_language: true}
    training: {<<: *brief, freeze: [embeddings, encoder, decoder]}
    only: [en-de, en-fr, de-fr]
  student:
    model: tiny
    data: [french, {distill: extra1, with: multilingual, lines: 12000}]
    training: *brief
    export: int8
    only: [en-fr]
