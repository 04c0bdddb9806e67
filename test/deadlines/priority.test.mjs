import { expect, test } from 'vitest';
import { elsewhere } from '../identity/scenario.mjs';

test('children inherit a priority that the host lowers after its first run', async () => {
  const { own, seen } = await elsewhere(async ({ run, childProcess }) => {
    const os = process.getBuiltinModule('node:os');
    await Promise.all(Array.from({ length: 8 }, () => run('true')));
    const own = Math.min(os.getPriority() + 3, 19);
    os.setPriority(own);
    const ask = ['-c', 'nice'];
    const results = await Promise.all(
      ['tree', 'group'].map((containment) => run('sh', ask, { containment })),
    );
    const plain = childProcess.execFileSync('sh', ask);
    return { own, seen: [plain, ...results.map(({ stdout }) => stdout)].map(Number) };
  });
  expect(seen).toEqual([own, own, own]);
});
