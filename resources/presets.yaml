# Model shapes with the training settings that suit them. Each tier has a teacher and a student.

# Small data: up to about 200,000 pairs, on a laptop.
small:
  model: {encoder_layers: 3, decoder_layers: 2, width: 192, feed_forward: 384, heads: 4}
  training: &small
    epochs: 14
    batch_tokens: 2048
    device_tokens: 2048
    rate: 0.007
    embedding_rate: 0.012
    momentum: 0.9
    orthogonal_steps: 3
    weight_decay: auto
    warmup: 30
    cooldown: 0.8
    dropout: 0.2
    softmax_sample: 1000
    aligned_start: true
    average: 100
    validate_every: 400
tiny:
  model: {encoder_layers: 2, decoder_layers: 1, width: 160, feed_forward: 320, heads: 4}
  training: {<<: *small, rate: 0.008, dropout: 0.1}

# Medium data: up to about 3 million pairs, on one GPU.
medium:
  model: {encoder_layers: 6, decoder_layers: 6, width: 512, feed_forward: 1024, heads: 4}
  training: &medium
    epochs: 40
    batch_tokens: 16384
    device_tokens: 16384
    rate: 0.002
    embedding_rate: 0.002
    weight_decay: 0.1
    warmup: 1000
    dropout: 0.2
    average: 500
    validate_every: 1000
medium-student:
  model: {encoder_layers: 6, decoder_layers: 1, width: 256, feed_forward: 1024, heads: 4}
  training: {<<: *medium, dropout: 0}

# Large data, on several GPUs: Transformer base and big, and a student of Bergamot's size.
base:
  model: {encoder_layers: 6, decoder_layers: 6, width: 512, feed_forward: 2048, heads: 8}
  training: &large
    updates: 100000
    batch_tokens: 32768
    device_tokens: 16384
    rate: 0.001
    embedding_rate: 0.001
    weight_decay: 0.1
    warmup: 4000
    dropout: 0.1
    average: 2000
    validate_every: 3000
    patience: 8
big:
  model: {encoder_layers: 6, decoder_layers: 6, width: 1024, feed_forward: 4096, heads: 16}
  training: {<<: *large, updates: 200000, batch_tokens: 65536, device_tokens: 8192, rate: 0.0007, embedding_rate: 0.0007}
large-student:
  model: {encoder_layers: 6, decoder_layers: 2, width: 256, feed_forward: 1536, heads: 8}
  training: {<<: *large, updates: 300000, dropout: 0}
