"""Rotations, two-bone IK and smooth curves, over any leading array axes."""
