"""From a config to jobs, and from a job to a stored result."""
