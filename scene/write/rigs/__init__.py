"""Changes to a character itself: its armature, its bones and its weights."""
