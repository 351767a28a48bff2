"""The geometry that sites create."""
