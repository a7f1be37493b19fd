// Khronos's glTF validator.

import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";

import validator from "gltf-validator";

/** The `errors` and `warnings` of a file, each with its `code`, `message` and `pointer`. */
export async function validate(path) {
  const externalResourceFunction = (uri) => readFile(join(dirname(path), decodeURIComponent(uri)));
  const { issues } = await validator.validateBytes(await readFile(path), { externalResourceFunction, maxIssues: 0 });
  const [errors, warnings] = [0, 1].map((level) => issues.messages.filter(({ severity }) => severity === level));
  return { errors, warnings };
}
