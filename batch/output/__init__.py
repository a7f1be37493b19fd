"""A batch's output folder: its state, its datasets, its index and its report page."""
