import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run, startJob } from 'procguard';
import { interleave } from '../measure.mjs';

const MIB = 2 ** 20;
const LAST_LINE = 'the end\n';
const ROUND = [
  '\x1b[32m✓\x1b[39m test/parser.test.ts \x1b[2m(12 tests)\x1b[22m \x1b[33m41ms\x1b[39m\n',
  '\x1b[1;31merror\x1b[0m: expected a value, and found the end of the file\n\tat src/日本.ts:3\n',
  ...[10, 55, 100].map((share) => `\rfetching ${'█'.repeat(share / 5).padEnd(20)} ${share}%`),
  '\nlayer one: waiting\nlayer two: waiting\n\x1b[2A\x1b[2Klayer one: done\r\x1b[2B',
].join('');

const faces = {
  '`run`': async (file) => {
    const { stdout } = await run('cat', [file], { plain: true, maxOutput: 256 * MIB });
    check(stdout);
  },
  '`job.read`': async (file) => {
    const job = startJob('cat', [file], { maxOutput: 256 * MIB });
    await job.result;
    const start = performance.now();
    check(job.read(0, { plain: true }).text);
    return performance.now() - start;
  },
};

export default async () => {
  const folder = mkdtempSync(join(tmpdir(), 'procguard-'));
  try {
    const [small, large] = [16, 160].map((size) => {
      const file = join(folder, String(size));
      writeFileSync(file, ROUND.repeat((size * MIB) / Buffer.byteLength(ROUND)) + LAST_LINE);
      return file;
    });
    const rows = [];
    for (const [face, plainOf] of Object.entries(faces)) {
      const contenders = { ours: () => plainOf(large), peer: () => plainOf(small) };
      const times = await interleave(contenders, { rounds: 3, warmUp: 0 });
      const name = `Plain text of 160 MiB of colours and progress, by ${face}`;
      rows.push({ name, ...times, peerName: '16 MiB', aim: 11 });
    }
    return rows;
  } finally {
    rmSync(folder, { recursive: true });
  }
};

function check(text) {
  if (!text.endsWith(`layer one: done\nlayer two: waiting\n${LAST_LINE}`))
    throw new Error('Wrong output');
}
