"""The public classes and functions: validate, call a method, store the result."""
