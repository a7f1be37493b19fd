"""The template as a real armature that a character follows through Blender's own constraints.

Nothing is imported here, so that the rest of `scene` can ask `links` about an object.
"""
