"""The body's proxy and its corrections."""
