// assimp has no player. This puts the nodes and keys that it has read, from its own JSON, into three.js's types.

import { AnimationClip, Bone, Matrix4, QuaternionKeyframeTrack, VectorKeyframeTrack } from "three";

export function sceneFromAssimp({ rootnode, animations = [] }) {
  const nodes = new Map();

  function nodeFrom({ name, transformation, children = [] }) {
    const node = Object.assign(new Bone(), { name });
    node.applyMatrix4(new Matrix4().set(...transformation));
    nodes.set(name, node);
    for (const child of children) node.add(nodeFrom(child));
    return node;
  }

  function clipFrom({ name, tickspersecond, channels }) {
    const timesOf = (keys) => keys.map(([tick]) => tick / tickspersecond);
    const vectorsOf = (keys) => keys.flatMap(([, vector]) => vector);
    const quaternionsOf = (keys) => keys.flatMap(([, [w, x, y, z]]) => [x, y, z, w]);
    const tracks = channels.flatMap(({ name, positionkeys, rotationkeys, scalingkeys }) => {
      const { uuid } = nodes.get(name);
      return [
        new VectorKeyframeTrack(`${uuid}.position`, timesOf(positionkeys), vectorsOf(positionkeys)),
        new QuaternionKeyframeTrack(`${uuid}.quaternion`, timesOf(rotationkeys), quaternionsOf(rotationkeys)),
        new VectorKeyframeTrack(`${uuid}.scale`, timesOf(scalingkeys), vectorsOf(scalingkeys)),
      ];
    });
    return new AnimationClip(name, -1, tracks);
  }

  return { scene: nodeFrom(rootnode), animations: animations.map(clipFrom) };
}
