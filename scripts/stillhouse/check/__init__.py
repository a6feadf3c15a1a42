"""`stillhouse check`: a trial of a few minutes on the user's own machine or cluster."""
