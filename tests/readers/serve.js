// Answers the tests' calls: a line of JSON in, `[module, function, ...arguments]`, and a line of JSON out.
// One process serves them all, because loading three.js and the validator takes longer than using them.

import { createInterface } from "node:readline";

console.log = console.info = console.error; // the standard output is for answers only

for await (const line of createInterface({ input: process.stdin })) {
  const [module, name, ...parameters] = JSON.parse(line);
  let answer;
  try {
    answer = { result: await (await import(`./${module}.js`))[name](...parameters) };
  } catch (error) {
    answer = { error: error.stack ?? String(error) };
  }
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
