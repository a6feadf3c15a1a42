# yaml-language-server: $schema=../config.schema.json
# The LSTM baselines beside a Transformer, on Multi30k with equal budgets. See lengths.md.
data_from: multi30k.yaml
name: classic
baseline: fixed-vector
benchmark: false

systems:
  fixed-vector: &run
    model: &lstm {preset: tiny, architecture: lstm, encoder_layers: 1, width: 192, attention: false}
    data: [captions]
    training: {updates: 1200, batch_tokens: 1024, validate_every: 300}
  reversed: {<<: *run, model: {<<: *lstm, reverse_source: true}}
  attention: {<<: *run, model: {<<: *lstm, attention: true}}
  transformer: {<<: *run, model: tiny}
