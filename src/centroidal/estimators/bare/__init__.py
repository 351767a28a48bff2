"""k-means without scikit-learn's base classes. Importing those would be most of a short run of the command."""
