"""Decodes the buffer views of EXT_meshopt_compression and KHR_meshopt_compression, as their specifications define."""

from typing import Any

from .attributes import decode_attributes
from .filters import unfiltered
from .indices import decode_indices, decode_triangles

__all__ = ["decode_view"]

MAX_ATTRIBUTE_STRIDE = 256  # bytes


def decode_view(extension: dict[str, Any], data: bytes | memoryview) -> bytes:
    """The `count * byteStride` bytes of a buffer view, from its extension object and its compressed bytes.

    Raises `ValueError` if the two do not fit each other or the format. Memory for the result is taken only once the
    data is known to hold `count` elements.
    """
    count, stride = extension.get("count"), extension.get("byteStride")
    mode, filter_name = extension.get("mode"), extension.get("filter", "NONE")
    if not (isinstance(count, int) and isinstance(stride, int)) or count < 0:
        raise ValueError(f"meshopt data cannot have {count!r} elements of {stride!r} bytes")
    if mode == "ATTRIBUTES":
        if stride % 4 or not 0 < stride <= MAX_ATTRIBUTE_STRIDE:
            raise ValueError(f"meshopt attributes cannot have {stride} bytes each")
        return unfiltered(decode_attributes(bytes(data), count, stride), filter_name).tobytes()
    if mode not in ("TRIANGLES", "INDICES"):
        raise ValueError(f"meshopt has no mode {mode!r}")
    if stride not in (2, 4) or filter_name != "NONE":
        raise ValueError(f"meshopt indices cannot have {stride} bytes each and the filter {filter_name!r}")
    decode = decode_triangles if mode == "TRIANGLES" else decode_indices
    return decode(bytes(data), count).astype(f"<u{stride}").tobytes()
