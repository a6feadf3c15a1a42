"""From a config to its jobs: what each takes and where it writes. The rules look them up here."""
