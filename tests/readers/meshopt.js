// The reference encoder and decoder of meshopt. Bytes go to and fro as hexadecimal text.

import { MeshoptDecoder, MeshoptEncoder } from "meshoptimizer";

await Promise.all([MeshoptDecoder.ready, MeshoptEncoder.ready]);

const bytesOf = (hex) => new Uint8Array(Buffer.from(hex, "hex"));
const hexOf = (bytes) => Buffer.from(bytes).toString("hex");
const FILTERS = {
  OCTAHEDRAL: MeshoptEncoder.encodeFilterOct,
  QUATERNION: MeshoptEncoder.encodeFilterQuat,
  EXPONENTIAL: MeshoptEncoder.encodeFilterExp,
  COLOR: MeshoptEncoder.encodeFilterColor,
};

export function filter({ count, byteStride, filter }, floats, bits) {
  return hexOf(FILTERS[filter](new Float32Array(floats), count, byteStride, bits));
}

export function encode({ count, byteStride, mode }, hex, version = 0) {
  const everyChannelMode = 3; // the level at which the encoder tries them all
  return hexOf(
    mode === "ATTRIBUTES"
      ? MeshoptEncoder.encodeVertexBufferLevel(bytesOf(hex), count, byteStride, everyChannelMode, version)
      : MeshoptEncoder.encodeGltfBuffer(bytesOf(hex), count, byteStride, mode),
  );
}

export function decode({ count, byteStride, mode, filter }, hex) {
  const decoded = new Uint8Array(count * byteStride);
  MeshoptDecoder.decodeGltfBuffer(decoded, count, byteStride, bytesOf(hex), mode, filter);
  return hexOf(decoded);
}
