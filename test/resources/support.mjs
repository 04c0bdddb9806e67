import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { spawn } from 'procguard';
import { expect } from 'vitest';
import { listenTo, MIB } from './hog.mjs';

/** A guarded child that is stopped when the test ends, with `hear` from `listenTo`. */
export function start(context, [file, args], options) {
  const child = spawn(file, args, options);
  context.onTestFinished(async () => {
    expect((await child.stop({ gracePeriod: 0 })).survivors).toEqual([]);
  });
  return Object.assign(child, { hear: listenTo(child) });
}

/** Not in the temporary directory, which may be a tmpfs. */
export function fileOnDisk(context, mebibytes) {
  const directory = mkdtempSync(fileURLToPath(new URL('../../build/mapped-', import.meta.url)));
  context.onTestFinished(() => rmSync(directory, { recursive: true }));
  const file = join(directory, 'file');
  writeFileSync(file, '');
  truncateSync(file, mebibytes * MIB);
  return file;
}

export function expectBetween(value, least, most) {
  expect(value).toBeGreaterThanOrEqual(least);
  expect(value).toBeLessThanOrEqual(most);
}
