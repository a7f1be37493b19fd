"""Files through Blender's importers and exporters."""
