import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

const require = createRequire(import.meta.url);
const { addon } = require(join(dirname(require.resolve('procguard')), 'core.js'));

// Flags that shrink the release build can break unwinding, and nothing else here throws in C++.
test('an exception in the addon reaches JavaScript', () => {
  assert.throws(() => addon().readRowsSync(0, -1), RangeError);
});
