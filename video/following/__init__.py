"""Any rigged model follows a video of itself. `pipeline.py` has the method."""

from .model.paint import Paint
from .options import FollowOptions
from .pipeline import FollowedVideo, VideoSetup, follow

__all__ = ["FollowOptions", "FollowedVideo", "Paint", "VideoSetup", "follow"]
