# yaml-language-server: $schema=../config.schema.json
# Each way to trade quality for speed, under one back-translated teacher. docs/students.md reads it.
data_from: multi30k.yaml
name: efficiency
baseline: teacher
budget: {bleu_loss: 1, against: teacher}

systems:
  # The first two are as in multi30k.yaml, so the store has them once that has run.
  quick: {model: tiny, data: [captions], training: {epochs: 3, dropout: 0.05}, scored: false}
  second: {model: small, data: [captions], scored: false}
  teacher:
    model: small
    data: [captions, {backtranslate: [extra1, extra2, extra3, extra4, extra5], with: quick}]
    training: {epochs: 11, dropout: 0.12}

  # Trained to the end.
  student:
    model: tiny
    data: &all [{distill: [captions, extra1, extra2, extra3, extra4, extra5], with: teacher}]
    training: {updates: 4400, dropout: 0, weight_decay: 0.05}
    export: int8
    shortlist: true
  not-robust:
    model: tiny
    data: *all
    training: {epochs: 3.5, dropout: 0, weight_decay: 0.05}
    robust: false
    export: int8
  no-teacher:
    model: tiny
    data: [captions]
    training: {updates: 4400, dropout: 0.2, patience: 20}
    export: int8

  # Under a tenth of the teacher's size, with a third of the student's updates.
  smallest:
    model: {preset: tiny, width: 88, feed_forward: 176}
    data: *all
    training: {updates: 1500, dropout: 0, weight_decay: 0.05}
    init: teacher
    robust: false
    export: int8

  # The student's weights, decoded in other ways.
  no-shortlist: {weights: student, export: int8}
  no-guards: {weights: student, export: int8, guards: false}
  beam-4: {weights: student, beam: 4}
  sampling: {weights: student, sample: 10}
  float32: {weights: student, export: float32}
  float16: {weights: student, export: float16}
  student-fairseq: {weights: student, engine: fairseq, beam: 1}
  teacher-greedy: {weights: teacher, beam: 1}
  teacher-fairseq: {weights: teacher, engine: fairseq}
  teachers: {weights: [teacher, second]}

  # Ways to distil. From here on each row has 400 updates on the 29,000 captions, and is greedy.
  raw: &short
    model: tiny
    data: [captions]
    training: &brief {updates: 400, dropout: 0, weight_decay: 0.05}
    robust: false
    beam: 1
  sequence: &distilled {<<: *short, data: [{distill: captions, with: teacher}]}
  from-ensemble: {<<: *short, data: [{distill: captions, with: teachers, beam: 1}]}
  samples: {<<: *short, data: [{distill: captions, with: teacher, sample: 3, samples: 2}]}
  closest: {<<: *short, data: [{distill: captions, with: teacher, closest: true}]}
  drop-worst: {<<: *short, data: [{distill: captions, with: teacher, drop_worst: 0.05}]}
  word: {<<: *short, teacher: teacher}
  word-and-sequence: {<<: *distilled, teacher: teacher}
  teacher-weights: {<<: *distilled, init: teacher}

  # Architectures, all on one engine.
  attention: {weights: sequence, engine: fairseq, beam: 1}
  balanced: &compared
    <<: *distilled
    model: {preset: tiny, encoder_layers: 3, decoder_layers: 3}
    engine: fairseq
  deep-shallow: {<<: *compared, model: {preset: tiny, encoder_layers: 5}}
  average: {<<: *compared, model: {preset: tiny, self_attention: average}}
  sru: {<<: *compared, model: {preset: tiny, self_attention: sru}}
  ssru: {<<: *compared, model: {preset: tiny, self_attention: ssru}}
  two-at-a-time: {<<: *compared, model: {preset: tiny, group: 2}}
  curriculum: {<<: *compared, model: {preset: tiny, group: 2}, training: {<<: *brief, curriculum: true}}
  length: {<<: *compared, model: &at-once {preset: tiny, decoder_layers: 2, parallel: length}}
  length-raw: {<<: *compared, model: *at-once, data: [captions]}
  glancing: {<<: *compared, model: *at-once, training: {<<: *brief, glancing: 0.5}}
  fertility: {<<: *compared, model: {<<: *at-once, parallel: fertility}}
  ctc: {<<: *compared, model: {<<: *at-once, parallel: ctc}}
  mask-predict: {<<: *compared, model: {<<: *at-once, parallel: mask-predict}}
