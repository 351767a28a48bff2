"""One offline HTML page of text, tables and pictures."""
