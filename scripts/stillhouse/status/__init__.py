"""What a run is doing: the notes that it leaves, and their display."""
