"""Files through Blender's importers and exporters. Each family of `formats.kinds` has a module of its name here."""
