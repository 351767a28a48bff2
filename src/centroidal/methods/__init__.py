"""The mathematics, on model-sized arrays, with no knowledge of where the rows live."""
