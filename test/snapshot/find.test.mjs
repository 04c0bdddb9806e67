import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { findProcesses } from 'procguard';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { isolated, onLinux, shell } from '../identity/scenario.mjs';
import { specimenProgram } from '../identity/specimens.mjs';

onLinux('sweeps', () => {
  test('findProcesses matches all the criteria that are given', async (context) => {
    const directory = scratchDirectory(context);
    symlinkSync(dirname(specimenProgram()), join(directory, 'link'));
    const script = join(directory, 'a-script-with-a-long-name');
    writeFileSync(script, '#!/bin/sh\necho\nread line <&3\n', { mode: 0o755 });
    const found = await isolated(
      context,
      async ({ launch, findProcesses, specimenProgram, input }) => {
        const labels = new Map([
          [(await launch(['named', 'renamed'])).pid, 'renamed'],
          [(await launch(['zombie'])).pid, 'parent'],
          [(await launch([], { file: input.script })).pid, 'script'],
          [(await launch(['plain'], { detached: false })).pid, 'groupmate'],
        ]);
        const find = async (query) =>
          (await findProcesses(query)).map(({ pid }) => labels.get(pid));
        return {
          name: await find({ name: 'renamed' }),
          fileName: await find({ name: 'specimen' }),
          partOfName: await find({ name: 'spec' }),
          longName: await find({ name: 'a-script-with-a-long-name' }),
          otherLongName: await find({ name: 'a-script-with-a-long-tail' }),
          executable: await find({ executable: specimenProgram() }),
          throughLink: await find({ executable: input.linked }),
          otherDirectory: await find({ executable: '/elsewhere/specimen' }),
          both: await find({ name: 'specimen', argv: (argv) => argv[1] === 'zombie' }),
          everything: await find({ argv: () => true }),
          unprotected: await find({ name: 'specimen', includeProtected: true }),
        };
      },
      { input: { script, linked: join(directory, 'link', 'specimen') } },
    );
    expect(found).toEqual({
      name: ['renamed'],
      fileName: ['renamed', 'parent'],
      partOfName: [],
      longName: ['script'],
      otherLongName: [],
      executable: ['renamed', 'parent'],
      throughLink: ['renamed', 'parent'],
      otherDirectory: [],
      both: ['parent'],
      everything: ['renamed', 'parent', 'script'],
      unprotected: ['renamed', 'parent', 'groupmate'],
    });
  });

  test('protectedPids has the ancestors, and the wrapper of an orphan', async (context) => {
    // Init starts a wrapper in a group of its own, whose child is orphaned and then runs Node.
    const wrapper = shell('{ (sh -c \'"$@"; exit $?\' sh "$@" &) ; } | cat');
    const result = await isolated(
      context,
      async ({ launch, until, listProcesses, protectedPids }) => {
        const stranger = await launch();
        const parent = async () => (await listProcesses()).find(({ pid }) => pid === process.ppid);
        const { pgid } = await until(async () => (await parent()).ppid === 1 && parent());
        const spared = protectedPids();
        return {
          ancestors: [process.pid, process.ppid, 1].map((pid) => spared.has(pid)),
          wrapper: spared.has(pgid) && ![process.pid, process.ppid, 1].includes(pgid),
          stranger: spared.has(stranger.pid),
        };
      },
      { via: [...shell('setsid "$@"; exit $?'), ...wrapper] },
    );
    expect(result).toEqual({ ancestors: [true, true, true], wrapper: true, stranger: false });
  });

  test.for([
    [{}, 'must have a name'],
    [{ nmae: 'x', allUsers: true }, 'must have a name'],
    [{ name: '' }, 'query.name'],
    [{ executable: 'node' }, 'absolute'],
    [{ argv: ['x'] }, 'query.argv'],
    [{ argv: async () => false, includeProtected: true }, 'cannot be async'],
    [{ argv: runInNewContext('async () => false'), includeProtected: true }, 'cannot be async'],
    [undefined, 'query'],
  ])('findProcesses refuses %j', async ([query, text]) => {
    await expect(findProcesses(query)).rejects.toThrow(text);
  });
});
