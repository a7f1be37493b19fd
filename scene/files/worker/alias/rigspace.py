"""To a worker, this module is the package: the very code that started it, whatever its folder is called."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[4])]
