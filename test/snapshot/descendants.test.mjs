import { descendants, descendantsSync, identify } from 'procguard';
import { expect, test } from 'vitest';
import { onLinux } from '../identity/scenario.mjs';
import { pidsOf, sorted, specimenProgram, start } from '../identity/specimens.mjs';

onLinux('descendants', () => {
  test.for([
    ['none', ['plain']],
    ['a chain of sessions', ['chain', 30]],
    ['the child of a second thread', ['forking-thread']],
    ['a zombie', ['zombie']],
  ])('finds %s', async ([, args], context) => {
    const { pid, others } = await start(context, args);
    expect(pidsOf(await descendants(pid))).toEqual(sorted(others));
    expect(pidsOf(descendantsSync(identify(pid)))).toEqual(sorted(others));
  });

  test('lists parents first, with details on request', async (context) => {
    const { pid, others } = await start(context, ['chain', 3]);
    const found = await descendants(pid, { details: true });
    expect(found.map((row) => [row.ppid, row.pid])).toEqual(
      others.map((child, at) => [others[at - 1] ?? pid, child]),
    );
    expect(found[2]).toMatchObject({
      executable: specimenProgram(),
      identity: identify(others[2]),
    });
    expect(descendantsSync(pid)[0]).not.toHaveProperty('argv');
  });

  test('is empty for a root that is gone or another', async (context) => {
    const { pid, end } = await start(context, ['fan', 1]);
    const identity = identify(pid);
    expect(await descendants({ ...identity, startMarker: '1' })).toEqual([]);
    await end();
    expect(await descendants(identity)).toEqual([]);
    expect(await descendants(pid)).toEqual([]);
  });

  test.for([0, -1, 1.5, '1', undefined, {}])('refuses the root %j', async (root) => {
    await expect(descendants(root)).rejects.toThrow('root');
  });
});
