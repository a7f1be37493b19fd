"""Our meshopt decoder, against the reference encoder and decoder."""

import tracemalloc

import numpy as np
import pytest

from rigspace.formats.gltf.meshopt import decode_view


def encoded(node, view, array, version=0):
    return bytes.fromhex(node("meshopt", "encode", view, array.tobytes().hex(), version))


def decoded_by_reference(node, view, data):
    return bytes.fromhex(node("meshopt", "decode", view, data.hex()))


def vertices(count, stride):
    """Channels of such different kinds that the encoder uses each of its ways to store one."""
    random = np.random.default_rng(1)
    rare = random.random((count, 4)) < 0.06
    kinds = [
        (random.integers(0, 1 << 8, count) << 13).astype("<u4"),  # bits that straddle two bytes
        np.cumsum(random.integers(-200, 200, (count, 2)), axis=0).astype("<u2"),
        np.cumsum(random.integers(-3, 4, (count, 4)) + 50 * rare, axis=0).astype("u1"),
        np.cumsum(rare * random.integers(0, 256, (count, 4)), axis=0).astype("u1"),
        np.cumsum(random.integers(-1, 2, (count, 4)), axis=0).astype("u1"),
        random.integers(0, 256, (count, 4), dtype="u1"),
        np.full(count, 7, "<f4"),
    ]
    return np.hstack([kinds[channel % len(kinds)].view("u1").reshape(count, 4) for channel in range(stride // 4)])


def triangles(size):
    """A grid in order of first use, the same again as a second mesh, strips both ways, and loose triangles."""
    random = np.random.default_rng(2)
    corners = np.arange(20 * 20).reshape(20, 20)[:-1, :-1].reshape(-1, 1)
    grid = (corners + np.array([0, 1, 20, 20, 1, 21])).ravel()
    _, first_use, vertex = np.unique(grid, return_index=True, return_inverse=True)
    in_order = np.argsort(np.argsort(first_use))[vertex]
    strip = 1000 + (2 * np.arange(30)[:, None] + [0, 1, 2, 2, 1, 3]).ravel()
    near, far = random.integers(0, 30, 600), random.integers(0, 1 << (8 * size - 2), 300)
    return np.concatenate([in_order, in_order, grid, strip, strip[::-1], near, far]).astype(f"<u{size}")


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize(("count", "stride"), [(1, 4), (16, 8), (257, 12), (1003, 28), (700, 52), (100, 256)])
def test_attributes_come_back_exactly(node, version, count, stride):
    view, original = {"count": count, "byteStride": stride, "mode": "ATTRIBUTES"}, vertices(count, stride)

    assert decode_view(view, memoryview(encoded(node, view, original, version))) == original.tobytes()


@pytest.mark.parametrize("mode", ["TRIANGLES", "INDICES"])
@pytest.mark.parametrize("size", [2, 4])
def test_indices_are_the_references(node, mode, size):
    """The encoder may start a triangle at another of its corners, so the original is not the measure."""
    original = triangles(size)
    view = {"count": len(original), "byteStride": size, "mode": mode}
    data = encoded(node, view, original)

    assert decode_view(view, data) == decoded_by_reference(node, view, data)


@pytest.mark.parametrize(
    ("name", "dtype", "bits", "units_off"),
    [
        *[("OCTAHEDRAL", "i1", 8, 1), ("OCTAHEDRAL", "i1", 5, 1), ("OCTAHEDRAL", "<i2", 12, 1)],
        *[("QUATERNION", "<i2", 16, 1), ("QUATERNION", "<i2", 9, 1)],
        *[("EXPONENTIAL", "<f4", 24, 0), ("EXPONENTIAL", "<f4", 10, 0)],
        *[("COLOR", "u1", 8, 1), ("COLOR", "u1", 5, 1), ("COLOR", "<u2", 16, 1), ("COLOR", "<u2", 10, 1)],
    ],
)
def test_filters_give_the_references_values(node, name, dtype, bits, units_off):
    values = np.vstack([np.random.default_rng(3).normal(size=(500, 4)), np.eye(4), -np.eye(4)])
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    if name == "COLOR":
        values = np.abs(values)
    view = {"count": len(values), "byteStride": 4 * np.dtype(dtype).itemsize, "mode": "ATTRIBUTES", "filter": name}
    stored = node("meshopt", "filter", view, values.ravel().tolist(), bits)
    data = bytes.fromhex(node("meshopt", "encode", view, stored))

    ours = np.frombuffer(decode_view(view, data), dtype).astype(float)

    assert np.abs(ours - np.frombuffer(decoded_by_reference(node, view, data), dtype)).max() <= units_off


@pytest.fixture(params=[("ATTRIBUTES", 0), ("ATTRIBUTES", 1), ("TRIANGLES", 0), ("INDICES", 0)], ids=str)
def sound(request, node):
    mode, version = request.param
    original = vertices(60, 28) if mode == "ATTRIBUTES" else triangles(4)[-360:-240]
    view = {"count": len(original), "byteStride": original[0].nbytes, "mode": mode}
    return view, encoded(node, view, original, version)


def test_data_of_the_wrong_length_is_refused(sound):
    view, data = sound
    for damaged in (b"", data[:1], data[:20], data[: len(data) // 2], data[1:], data + bytes(40)):
        with pytest.raises(ValueError, match="meshopt"):
            decode_view(view, damaged)


@pytest.mark.parametrize("count", [0, 3 * 10**8, 3 * 10**30])
def test_a_false_count_is_refused_before_memory_is_taken(sound, count):
    view, data = sound
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="meshopt"):
            decode_view(view | {"count": count}, data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1_000_000  # bytes


def test_a_changed_byte_is_refused_or_gives_the_full_length(sound):
    """The format has no checksum, so most changes just give other values."""
    view, data = sound
    for at in range(len(data)):
        damaged = bytearray(data)
        damaged[at] ^= 0xFF
        try:
            assert len(decode_view(view, bytes(damaged))) == view["count"] * view["byteStride"]
        except ValueError as error:
            assert "meshopt" in str(error)


@pytest.mark.parametrize(
    "fault",
    [{"count": -1}, {"count": "3"}, {"byteStride": None}, {"byteStride": 3}, {"mode": "ZIP"}, {"filter": "BLUR"}],
    ids=str,
)
def test_an_impossible_view_is_refused(sound, fault):
    view, data = sound
    with pytest.raises(ValueError, match="meshopt"):
        decode_view(view | fault, data)
