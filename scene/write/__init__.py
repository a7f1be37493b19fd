"""Arrays as Blender's data: keys, bones, and the records that results carry."""
