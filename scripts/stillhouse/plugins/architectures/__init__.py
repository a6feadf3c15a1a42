"""One file for each value of `architecture`.

It has `stacks(cfg, embedding, languages)`, which gives the encoder's and the decoder's, and may
have a `MODEL` class of its own.
"""
