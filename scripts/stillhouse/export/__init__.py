"""Make the model folders that are shipped, from trained models and from imported ones."""
