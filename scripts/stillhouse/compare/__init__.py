"""Compare two systems or model folders: their settings, their scores and their lines."""
