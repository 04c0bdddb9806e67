import { expect, test } from 'vitest';
import { isAlive, isAliveByPs } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { start } from '../identity/specimens.mjs';

onLinux('a zombie', () => {
  test('can be signalled, and is not alive to the judge of any system', async (context) => {
    needProgram(context, 'ps');
    const { pid, others } = await start(context, ['zombie']);
    expect(process.kill(others[0], 0)).toBe(true);
    for (const judge of [isAlive, isAliveByPs]) {
      expect([pid, others[0], 2 ** 22].map(judge)).toEqual([true, false, false]);
    }
  });
});
