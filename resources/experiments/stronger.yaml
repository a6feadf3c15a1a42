# yaml-language-server: $schema=../config.schema.json
# Ways to go on from the models of multi30k.yaml, when quality is worth more time. See docs/teachers.md.
data_from: multi30k.yaml
name: stronger
benchmark: false

systems:
  # These are as in multi30k.yaml, so the store has them once that has run.
  baseline: {model: small, data: [captions]}
  quick: {model: tiny, data: [captions], training: {epochs: 3, dropout: 0.05}, scored: false}

  # The 29,000 pairs only, each for as many more passes through the model.
  more-dropout:
    <<: &further {model: small, init: baseline, data: [captions]}
    training: &more {updates: 1200, dropout: 0.3, rate: 0.004, embedding_rate: 0.007}
  consistent: {<<: *further, training: {<<: *more, updates: 600, dropout: 0.2, consistency: 0.7}}
  diversified:
    <<: *further
    data:
      - captions
      - {backtranslate: captions, with: quick, sample: 10, ratio: 0.7}
      - {denoise: captions, ratio: 0.5}
    training: {<<: *more, dropout: 0.2}
  pairs-together: {weights: [more-dropout, consistent, diversified]}

  # With the monolingual captions. These too are in multi30k.yaml, or in efficiency.yaml.
  denoiser:
    model: small
    data: [{denoise: &extra [extra1, extra2, extra3, extra4, extra5]}]
    training: {updates: 1100, dropout: 0}
    scored: false
  backtranslated: &backtranslated
    model: small
    data: [captions, {backtranslate: *extra, with: quick}]
    training: {epochs: 11, dropout: 0.12}
  teacher: {<<: *backtranslated, init: denoiser, training: {epochs: 9, dropout: 0.12}}
  all-together: {weights: [teacher, backtranslated, consistent]}
