# yaml-language-server: $schema=../config.schema.json
# 5,000 Multi30k pairs, and each way to use the monolingual captions. docs/teachers.md reads it.
data_from: multi30k.yaml
name: monolingual
corpora:
  captions: {lines: 5000}
subwords: {size: 4000}
baseline: short
benchmark: false

systems:
  # Trained to the end.
  baseline: &baseline
    model: tiny
    data: [captions]
    training: {updates: 2000, batch_tokens: 1024, dropout: 0.3}
    seeds: 3
  denoised: {<<: *baseline, init: infilling, seeds: 1}
  backtranslated: &backtranslated # with the denoiser's 600 updates on top
    model: tiny
    data:
      - captions
      - {backtranslate: &extra [extra1, extra2, extra3, extra4, extra5], with: back, lines: 90000, ratio: 3}
    training: &long {updates: 3600, batch_tokens: 1024, dropout: 0.1, validate_every: 750}
    seeds: 3
  both: {<<: *backtranslated, init: infilling, training: {<<: *long, updates: 3000}}
  second-round: # `both` translates in each direction
    init: both
    model: tiny
    data:
      - captions
      - &again {backtranslate: *extra, with: both, ratio: 4}
      - {forward: *extra, with: both, ratio: 2}
    training: {<<: *long, updates: 4000}
  best: # then more of the real pairs, with R-Drop
    init: second-round
    model: tiny
    data: [captions, {<<: *again, ratio: 1}]
    training: {<<: *long, updates: 700, rate: 0.003, embedding_rate: 0.004, dropout: 0.15, consistency: 0.7}

  # From here on each model has 600 updates.
  short:
    <<: &short
      model: tiny
      data: [captions]
      training: &brief {updates: 600, batch_tokens: 1024, dropout: 0.1, validate_every: 600}
    seeds: 3

  # Synthetic data.
  back:
    <<: *short
    data: &with-back
      - captions
      - &back {backtranslate: *extra, with: baseline, lines: 25000}
  back-untagged: {<<: *short, data: [captions, {<<: *back, tagged: false}]}
  back-sampled: {<<: *short, data: [captions, {<<: *back, sample: all}]}
  back-two-rounds: {<<: *short, data: [captions, {<<: *back, rounds: 2}]}
  back-appended: {<<: *short, data: [captions, {<<: *back, rounds: 2, append: true}]}
  back-own-targets: {<<: *short, data: [captions, {backtranslate: captions, with: baseline}]}
  forward: {<<: *short, data: [captions, {forward: *extra, with: baseline, lines: 25000}]}

  # Language models in the translator.
  lm: &pretrained {<<: *short, data: [{predict: *extra}], training: {<<: *brief, dropout: 0}}
  fusion-shallow: {weights: short, language_model: lm}
  fusion-average: {weights: short, language_model: {with: lm, fusion: average}}
  fusion-deep: {<<: *short, language_model: {with: lm, fusion: deep}}
  serial-frozen: {<<: *short, language_model: {with: lm, fusion: serial}}
  serial-tuned: &tuned {<<: *short, language_model: {with: lm, fusion: serial, frozen: false}}
  serial-joint: {<<: *tuned, data: [captions, {predict: *extra, ratio: 0.5}]}

  # Static and contextual pretraining.
  cbow: {<<: *short, embeddings: {corpora: [captions, extra1], method: cbow}}
  skipgram: {<<: *short, embeddings: {corpora: [captions, extra1], method: skipgram}}
  elmo:
    <<: *pretrained
    model: {preset: tiny, architecture: elmo, encoder_layers: 1}
    data: [{predict: *extra, side: source}]
  elmo-features: {<<: *short, features: elmo}
  masked: {<<: *pretrained, data: [{predict: *extra, as: masked}]}
  from-masked: {<<: *short, init: masked}
  masked-words:
    <<: *pretrained
    data: [{predict: *extra, as: masked, masking: {whole_words: true, next_sentence: true}}]
  from-masked-words: {<<: *short, init: masked-words}
  from-causal: {<<: *short, init: lm}
  prefix: {<<: *pretrained, data: [{predict: *extra, as: prefix}]}
  from-prefix: {<<: *short, init: prefix}

  # Denoising, and ways to fine-tune.
  infilling: {<<: *pretrained, data: [{denoise: *extra}], pairs: [en-de, de-en]}
  from-infilling: &finetuned {<<: *short, init: infilling}
  frozen-encoder: {<<: *finetuned, training: {<<: *brief, freeze: [encoder]}}
  adapters:
    <<: *finetuned
    model: {preset: tiny, adapters: 40}
    training: {<<: *brief, freeze: [encoder, decoder]}
  from-infilling-back: {<<: *finetuned, data: *with-back}
  all-noise:
    <<: *pretrained
    data:
      - denoise: *extra
        side: target
        noise: {infill: 0.15, mask: 0.1, delete: 0.1, permute: 0.3, rotate: 0.3}
  from-all-noise: {<<: *short, init: all-noise}

  # No parallel data. The denoiser would copy, so at first it may only write the target's words.
  word-by-word: {weights: infilling, shortlist: {frequent: 1000, aligned: 0}, scored: false}
  unsupervised:
    <<: *finetuned
    pairs: [en-de, de-en]
    data:
      - {backtranslate: *extra, with: word-by-word, lines: 10000, tagged: false, rounds: 2}
      - {denoise: *extra, ratio: 0.3}

  # Downloaded models.
  bert-features: {<<: *short, features: &bert {hub: google-bert/bert-base-multilingual-cased, layer: 3}}
  bert-target: {<<: *short, features: {<<: *bert, use: target}}
  t5: &t5 {pretrained: google-t5/t5-small, beam: 1}
  t5-tuned: {<<: *t5, finetune: {data: captions, updates: 60, rate: 0.0005}}
