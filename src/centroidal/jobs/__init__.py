"""From files to answers: one function for each of the command's jobs."""
