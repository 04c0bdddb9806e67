import { unmocked } from './originals.js';

/** The file system that the kernel sees: our binaries, /proc, descriptors, and programs to be run. */
export const {
  accessSync,
  chmodSync,
  closeSync,
  constants: fileConstants,
  copyFileSync,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
  writeSync,
}: typeof import('node:fs') = unmocked('node:fs') ?? require('node:fs');
