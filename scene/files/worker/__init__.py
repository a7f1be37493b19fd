"""A second process to call functions in, so that a crash or a hang costs only that process.

The sidebar reads files in one, and a batch runs all its jobs in them. Nothing here imports `bpy`.
"""
