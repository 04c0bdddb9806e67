import type { Guard } from './guard.js';

/** This thread's guards, from when they are made until they have ended or are released. */
export const liveGuards = new Set<Guard & { kill(): void }>();

/** This thread's holds on lasting jobs. */
export const attachments = new Set<{ detach(): void }>();

/** What the user knows a guard as, where that is another object: the child that it belongs to. */
export const publicFaces = new WeakMap<Guard, Guard>();
const faces = new WeakSet<object>();

export function setPublicFace(guard: Guard, face: Guard): void {
  publicFaces.set(guard, face);
  faces.add(face);
}

export function isPublicFace(value: unknown): value is Guard {
  return faces.has(value as object);
}
