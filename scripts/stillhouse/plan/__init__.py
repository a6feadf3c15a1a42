"""Estimates of each job's time, memory and disk."""
