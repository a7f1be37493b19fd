"""`rigspace batch`: every clip of a library on every character.

The process that runs the command only plans and keeps the books. Jobs run in workers, and hand each other files in a
private scratch folder. Only `blender_jobs` imports `bpy`, and only `cluster` imports Dask.
"""
