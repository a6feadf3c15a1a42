"""The experiment's config: its schema, its presets and its checks."""
