// Compresses a GLB file with the tools that people use for it.

import { readFileSync, writeFileSync } from "node:fs";

import { NodeIO } from "@gltf-transform/core";
import { ALL_EXTENSIONS, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import draco3d from "draco3dgltf";
import { pack } from "gltfpack";
import { ktx2 } from "ktx2-encoder/gltf-transform";
import { PNG } from "pngjs";

const io = new NodeIO()
  .registerExtensions(ALL_EXTENSIONS)
  .registerDependencies({ "draco3d.encoder": await draco3d.createEncoderModule() });

export async function gltfpack(from, to, ...flags) {
  await pack(["-i", from, "-o", to, ...flags], { read: readFileSync, write: writeFileSync });
}

export async function draco(from, to) {
  const document = await io.read(from);
  document.createExtension(KHRDracoMeshCompression).setRequired(true);
  await io.write(to, document);
}

export async function basis(from, to) {
  const document = await io.read(from);
  await document.transform(ktx2({ isUASTC: false, imageDecoder: async (png) => PNG.sync.read(Buffer.from(png)) }));
  await io.write(to, document);
}
