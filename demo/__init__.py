"""Generated mannequins and clips, for the demo and the tests. Only `objects`, `picture` and `run` need Blender."""
