"""The modes TRIANGLES and INDICES."""

from array import array
from collections import deque
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

TRIANGLES_HEADER, INDICES_HEADER = b"\xe1", b"\xd1"
CODE_TABLE_BYTES, INDICES_TAIL_BYTES = 16, 4
FIFO_SIZE = 16
MAX_VARINT_BYTES = 5
INDEX_RANGE = 1 << 32  # indices wrap round
# What half a byte of a triangle's code says of a vertex. Any other value is a place in the vertex FIFO.
NEXT_VERTEX, BELOW_LAST, ABOVE_LAST, EXPLICIT_VERTEX = 0x0, 0xD, 0xE, 0xF
# The codes from the first of these on share no edge with an earlier triangle. The last two do not use the table.
NO_SHARED_EDGE, FIRST_IS_NEXT, FIRST_IS_EXPLICIT = 0xF0, 0xFE, 0xFF


def decode_triangles(data: bytes, count: int) -> NDArray[np.uint32]:
    """(count,) indices. Each triangle is told in terms of those before it, so this is a loop."""
    if data[:1] != TRIANGLES_HEADER:
        raise ValueError("meshopt triangles start with an unknown header")
    codes_end = 1 + count // 3
    if count % 3 or codes_end + CODE_TABLE_BYTES > len(data):
        raise ValueError(f"meshopt triangles of {len(data)} bytes cannot hold {count} indices")
    reader = _TriangleReader(iter(data[codes_end:-CODE_TABLE_BYTES]), data[-CODE_TABLE_BYTES:])
    indices = array("I")
    try:
        for code in data[1:codes_end]:
            indices.extend(reader.on_edge(code) if code < NO_SHARED_EDGE else reader.apart(code))
    except IndexError as error:
        raise ValueError("a meshopt triangle refers to one that does not exist") from error
    except StopIteration as error:
        raise ValueError("meshopt triangles end too early") from error
    if next(reader.extra, None) is not None:
        raise ValueError(f"meshopt triangles are longer than {count} indices take")
    return np.array(indices, np.uint32)


class _TriangleReader:
    def __init__(self, extra: Iterator[int], table: bytes) -> None:
        self.extra = extra  # the bytes of what does not fit in the codes
        self.table = table
        self.next = 0  # the first vertex that has not been used
        self.last = 0  # the latest one that was given explicitly
        self.edges: deque[tuple[int, int]] = deque(maxlen=FIFO_SIZE)  # the newest first
        self.vertices: deque[int] = deque(maxlen=FIFO_SIZE)

    def on_edge(self, code: int) -> tuple[int, int, int]:
        """A triangle made of a recent edge and one more vertex."""
        edge, vertex_code = divmod(code, 16)
        a, b = self.edges[edge]
        if NEXT_VERTEX < vertex_code < BELOW_LAST:
            c = self.vertices[vertex_code]
        else:
            c = self._new_vertex(vertex_code)
            self.vertices.appendleft(c)
        self.edges.extendleft(((c, b), (a, c)))
        return a, b, c

    def apart(self, code: int) -> tuple[int, int, int]:
        """A triangle that gives all three of its vertices."""
        if code < FIRST_IS_NEXT:
            other_codes = self.table[code - NO_SHARED_EDGE]
        else:
            other_codes = next(self.extra)
            if other_codes == 0:
                self.next = 0  # another mesh starts here
        first_code = EXPLICIT_VERTEX if code == FIRST_IS_EXPLICIT else NEXT_VERTEX
        corners, new = [], []
        for vertex_code in (first_code, *divmod(other_codes, 16)):
            if vertex_code in (NEXT_VERTEX, EXPLICIT_VERTEX):
                new.append(self._new_vertex(vertex_code))
                corners.append(new[-1])
            else:
                corners.append(self.vertices[vertex_code - 1])
        a, b, c = corners
        self.vertices.extendleft(new)
        self.edges.extendleft(((b, a), (c, b), (a, c)))
        return a, b, c

    def _new_vertex(self, vertex_code: int) -> int:
        if vertex_code == NEXT_VERTEX:
            self.next += 1
            return self.next - 1
        if vertex_code == EXPLICIT_VERTEX:
            zigzag = self._varint()
            step = ~(zigzag >> 1) if zigzag & 1 else zigzag >> 1
        else:
            step = 1 if vertex_code == ABOVE_LAST else -1
        self.last = (self.last + step) % INDEX_RANGE
        return self.last

    def _varint(self) -> int:
        value = 0
        for place in range(MAX_VARINT_BYTES):
            byte = next(self.extra)
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                return value % INDEX_RANGE
        raise ValueError("a meshopt triangle has an index of more than 32 bits")


def decode_indices(data: bytes, count: int) -> NDArray[np.uint32]:
    """(count,) indices. Each is a step from the latest index of one of two sequences, which its lowest bit names."""
    if data[:1] != INDICES_HEADER or len(data) < 1 + INDICES_TAIL_BYTES:
        raise ValueError("meshopt indices lack their header or their tail")
    values = _varints(np.frombuffer(data, np.uint8)[1:-INDICES_TAIL_BYTES], count)
    steps = np.where(values & 2, ~(values >> 2), values >> 2)
    indices = np.empty(count, np.uint32)
    for sequence in (0, 1):
        chosen = (values & 1) == sequence
        indices[chosen] = np.cumsum(steps[chosen], dtype=np.uint32)
    return indices


def _varints(stream: NDArray[np.uint8], count: int) -> NDArray[np.uint32]:
    """The `count` unsigned LEB128 numbers that fill the stream."""
    ends = np.flatnonzero(stream < 0x80) + 1
    lengths = np.diff(ends, prepend=0)
    if len(ends) != count or lengths.sum() != len(stream) or (lengths > MAX_VARINT_BYTES).any():
        raise ValueError(f"meshopt indices are not of the length that {count} indices take")
    starts = ends - lengths
    values = np.zeros(count, np.uint32)
    for place in range(MAX_VARINT_BYTES):
        longer = lengths > place
        values[longer] |= (stream[starts[longer] + place] & 0x7F).astype(np.uint32) << 7 * place
    return values
