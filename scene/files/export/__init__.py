"""Making a scene ready for Blender's writers, and finding what the written file lacks."""
