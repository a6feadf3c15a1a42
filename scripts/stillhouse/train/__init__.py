"""Training with fairseq."""
