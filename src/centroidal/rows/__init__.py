"""Where data lives, behind one protocol of passes over rows."""
