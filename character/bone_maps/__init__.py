"""Bone maps: a user's corrections to the roles, in RigSpace's files and in those of other tools."""
