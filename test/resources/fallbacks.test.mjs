import { expect, test } from 'vitest';
import { elsewhere, onLinux } from '../identity/scenario.mjs';
import { hog, MIB, script } from './hog.mjs';
import { expectBetween } from './support.mjs';

async function meter({ input, spawn, run }) {
  const server = spawn(...input.server, { resources: { memoryBytes: input.memoryBytes } });
  await new Promise((resolve) => {
    let said = '';
    server.stdout.on('data', (text) => {
      said += text;
      if (said.split('\n').length > 4) resolve();
    });
  });
  const usage = await server.usage();
  server.stdin.write('....');
  const reports = [await server.ended];
  for (const [command, resources] of input.runaways) {
    reports.push((await run(...command, { resources })).cleanup);
  }
  return { usage, exceeded: reports.map(({ exceeded }) => exceeded) };
}

onLinux('usage and caps', () => {
  test.for(['smaps-rollup,rss-kinds', 'cpu-clocks', 'subreaper', 'pidfd,children-file'])(
    'work without %s',
    async (off) => {
      const input = {
        server: hog('hold=32 fork=3 say ask write stay'),
        memoryBytes: 64 * MIB,
        runaways: [
          [script('for i in 1 2 3 4; do ($0 stay &); done; $0 stay'), { processes: 4 }],
          [script('$0 burn=70; $0 burn=70 stay'), { cpuMs: 100 }],
        ],
      };
      const { usage, exceeded } = await elsewhere(meter, {
        input,
        env: { PROCGUARD_DISABLE: off },
      });
      expect(usage.processes).toBe(4);
      expectBetween(usage.memoryBytes / MIB, 31, 38);
      expect(exceeded).toEqual(['memoryBytes', 'processes', 'cpuMs']);
    },
  );
});
