"""A worker starts with this folder on its PYTHONPATH, so nothing else belongs in it."""
