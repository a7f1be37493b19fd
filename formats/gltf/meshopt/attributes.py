"""The mode ATTRIBUTES: each element is stored as its delta from the one before.

The elements come in blocks. A block holds the first byte of all its deltas, then the second, and so on. Each such run
is cut into groups of 16, and a group is packed with 0, 1, 2, 4 or 8 bits a delta. A packed delta with every bit set is
a sentinel: the true byte follows the group. Only finding the groups has to be done in order; numpy does the rest.
"""

from array import array

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

VERSION_OF_HEADER = {b"\xa0": 0, b"\xa1": 1}
MIN_TAIL_BYTES = (32, 24)  # by version
GROUP_SIZE = 16
MAX_BLOCK_BYTES, MAX_BLOCK_ELEMENTS = 8192, 256
# The bits a delta that a group's header chooses among. In version 1 each run has a control mode, and the two that are
# not in this table have no headers.
BITS_OF_VERSION_0 = (0, 2, 4, 8)
BITS_OF_CONTROL = ((0, 1, 2, 4), (1, 2, 4, 8))
ZERO_RUN, LITERAL_RUN = 2, 3
# How the deltas of a channel, which is four bytes of the element, were taken.
BYTE_DELTAS, SHORT_DELTAS, XOR_DELTAS = range(3)


def _fields(bits: int, *, lowest_first: bool) -> NDArray[np.uint8]:
    """(256, 8 / bits): each byte, cut into numbers of that many bits."""
    shifts = np.arange(0, 8, bits) if lowest_first else np.arange(8 - bits, -1, -bits)
    return (np.arange(256)[:, None] >> shifts & (1 << bits) - 1).astype(np.uint8)


MODES_IN_BYTE = _fields(2, lowest_first=True).tolist()
DELTAS_IN_BYTE = {bits: _fields(bits, lowest_first=bits == 1) for bits in (1, 2, 4, 8)}
SENTINEL_OF_BITS = {1: 0b1, 2: 0b11, 4: 0b1111}
SENTINELS_IN_BYTE = {
    bits: bytes((DELTAS_IN_BYTE[bits] == sentinel).sum(axis=1).tolist()) for bits, sentinel in SENTINEL_OF_BITS.items()
}


def decode_attributes(data: bytes, count: int, stride: int) -> NDArray[np.uint8]:
    """(count, stride) bytes."""
    version = VERSION_OF_HEADER.get(data[:1])
    if version is None:
        raise ValueError("meshopt attributes start with an unknown header")
    tail_bytes = stride + stride // 4 if version == 1 else stride
    end = len(data) - max(tail_bytes, MIN_TAIL_BYTES[version])
    block_size = min(MAX_BLOCK_BYTES // stride // GROUP_SIZE * GROUP_SIZE, MAX_BLOCK_ELEMENTS)

    groups = _Groups(data, end)
    for first in range(0, count, block_size):
        groups.find_in_block(first, min(block_size, count - first), stride, version)
    if groups.at != end:
        raise ValueError(f"meshopt attributes are not of the length that {count} elements take")

    deltas = groups.unpacked(count, stride)
    tail = np.frombuffer(data[-tail_bytes:], np.uint8)
    channel_modes = tail[stride:].tolist() if version == 1 else [BYTE_DELTAS] * (stride // 4)
    channels = [
        _accumulated(deltas[:, at : at + 4].copy(), tail[at : at + 4], mode)
        for at, mode in zip(range(0, stride, 4), channel_modes, strict=True)
    ]
    return np.concatenate(channels, axis=1)


class _Groups:
    """Walks through the blocks, and notes each group that is not all zeros."""

    def __init__(self, data: bytes, end: int) -> None:
        self.data, self.end = data, end
        self.at = 1
        # By bits a delta, three numbers a group: its offset in the data, its first element, and its byte of those.
        self.found = {bits: array("q") for bits in DELTAS_IN_BYTE}

    def find_in_block(self, first: int, size: int, stride: int, version: int) -> None:
        group_starts = range(first, first + size, GROUP_SIZE)
        if version == 0:
            for byte in range(stride):
                self._find_in_run(group_starts, byte, BITS_OF_VERSION_0)
            return
        for byte, control in enumerate(self._modes(stride)):
            if control == LITERAL_RUN:
                for element in group_starts:
                    self.found[8].extend((self.at + element - first, element, byte))
                self.at += size  # its last group is not filled up
            elif control != ZERO_RUN:
                self._find_in_run(group_starts, byte, BITS_OF_CONTROL[control])

    def _find_in_run(self, group_starts: range, byte: int, bits_of_mode: tuple[int, ...]) -> None:
        for element, mode in zip(group_starts, self._modes(len(group_starts)), strict=True):
            bits = bits_of_mode[mode]
            if bits == 0:
                continue
            self.found[bits].extend((self.at, element, byte))
            packed = self.data[self.at : self.at + bits * GROUP_SIZE // 8]
            self.at += len(packed)
            if bits in SENTINELS_IN_BYTE:
                self.at += sum(packed.translate(SENTINELS_IN_BYTE[bits]))

    def _modes(self, count: int) -> list[int]:
        """Reads a header of `count` two-bit numbers."""
        start, self.at = self.at, self.at + (count + 3) // 4
        if self.at > self.end:
            raise ValueError("meshopt attributes end too early")
        return [mode for packed in self.data[start : self.at] for mode in MODES_IN_BYTE[packed]][:count]

    def unpacked(self, count: int, stride: int) -> NDArray[np.uint8]:
        """(count, stride) deltas."""
        stream = np.frombuffer(self.data, np.uint8)
        group_count = (count + GROUP_SIZE - 1) // GROUP_SIZE
        deltas = np.zeros((group_count, GROUP_SIZE, stride), np.uint8)
        for bits, found in self.found.items():
            offsets, elements, byte_places = np.array(found, np.int64).reshape(-1, 3).T
            deltas[elements // GROUP_SIZE, :, byte_places] = _unpacked_groups(stream, offsets, bits)
        return deltas.reshape(-1, stride)[:count]


def _unpacked_groups(stream: NDArray[np.uint8], offsets: NDArray[np.int64], bits: int) -> NDArray[np.uint8]:
    """(G, 16) deltas of the groups at (G,) offsets. The stream's tail keeps every read inside it."""
    packed_bytes = bits * GROUP_SIZE // 8
    packed = sliding_window_view(stream, packed_bytes)[offsets]
    deltas = DELTAS_IN_BYTE[bits][packed].reshape(-1, GROUP_SIZE)
    if bits in SENTINEL_OF_BITS:
        is_sentinel = deltas == SENTINEL_OF_BITS[bits]
        following = sliding_window_view(stream, GROUP_SIZE)[offsets + packed_bytes]
        is_used = np.arange(GROUP_SIZE) < is_sentinel.sum(axis=1, keepdims=True)
        deltas[is_sentinel] = following[is_used]
    return deltas


def _accumulated(deltas: NDArray[np.uint8], baseline: NDArray[np.uint8], mode: int) -> NDArray[np.uint8]:
    """One channel's (N, 4) bytes, from its deltas and the (4,) bytes that come before the first."""
    if mode in (BYTE_DELTAS, SHORT_DELTAS):
        unit = np.dtype("u1" if mode == BYTE_DELTAS else "<u2")
        zigzag = deltas.view(unit)
        steps = np.where(zigzag & 1, ~(zigzag >> 1), zigzag >> 1)
        return (np.cumsum(steps, axis=0, dtype=unit) + baseline.view(unit)).view(np.uint8)
    rotation, kind = divmod(mode, 16)
    if kind != XOR_DELTAS:
        raise ValueError(f"meshopt attributes have no channel mode {mode}")
    words = deltas.view("<u4")
    if rotation:
        words = (words >> rotation) | (words << (32 - rotation))
    return (np.bitwise_xor.accumulate(words, axis=0) ^ baseline.view("<u4")).view(np.uint8)
