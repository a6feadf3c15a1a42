"""What jobs ask of Slurm or of one machine's GPUs."""
