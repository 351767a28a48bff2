"""Every method, one step at a time, with a sentence for each step."""
