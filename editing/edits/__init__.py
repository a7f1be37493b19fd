"""The edits themselves, on arrays. What they share lies in the folder above."""
