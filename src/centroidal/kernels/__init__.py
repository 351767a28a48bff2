"""What computes on one block of rows."""
