"""Rigify's controls, posed so that its deforming bones take a result."""
