// The suites again, as on a kernel with neither pidfds nor lists of children.
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { onLinux } from './scenario.mjs';

process.env.PROCGUARD_DISABLE = 'pidfd,children-file';

onLinux('the fallbacks', () =>
  test('are in force', () => {
    const { addon } = createRequire(import.meta.url)('../../dist/core.js');
    expect(addon().features()).toMatchObject({
      pinnedSignals: false,
      pinnedGroups: false,
      uniqueIds: false,
      exitEvents: false,
      childLists: false,
      processTable: true,
    });
  }),
);

await import('./identify.test.mjs');
await import('./unreadable.test.mjs');
await import('../signal/deliver.test.mjs');
await import('../signal/stop.test.mjs');
await import('../signal/wait.test.mjs');
await import('../snapshot/descendants.test.mjs');
