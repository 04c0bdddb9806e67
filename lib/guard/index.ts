export * from './exit-status.js';
export type * from './guard.js';
export * from './guard-face.js';
export * from './host-hooks.js';
export * from './native-tree.js';
export * from './reaper.js';
export { attachments, isPublicFace, setPublicFace } from './registry.js';
export type * from './tree-driver.js';
export * from './tree-guard.js';
