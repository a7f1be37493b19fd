"""Blender's data as arrays: armatures, skins, actions and what they play."""
