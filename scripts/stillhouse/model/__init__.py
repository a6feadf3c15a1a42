"""Model folders: their format, and how they are made from checkpoints."""
