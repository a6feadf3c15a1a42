"""Make the model folders that are shipped."""
