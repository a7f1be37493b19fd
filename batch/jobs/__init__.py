"""Single jobs from files to a file: those of `retarget`, `edit` and `inspect`, and the steps of a batch."""
