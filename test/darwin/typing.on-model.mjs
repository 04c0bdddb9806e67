import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { run } from 'procguard';
import { scratch } from './support.mjs';

const terminal = { columns: 80, rows: 24 };

for (const length of [1023, 1024, 3000, 50_000]) {
  test(`a line of ${length} bytes arrives whole, and so does the next`, async () => {
    const input = `${'x'.repeat(length)}\nnext\n`;
    const options = { cwd: scratch, terminal, input, timeout: 50_000 };
    assert.equal((await run('sh', ['-c', 'cat > copy'], options)).outcome, 'exited');
    assert.equal(readFileSync(join(scratch, 'copy'), 'utf8'), input);
  });
}
