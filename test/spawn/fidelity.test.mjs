// Each scenario runs under node:child_process and under each way to guard it, and must see the same.
import * as node from 'node:child_process';
import { promisify } from 'node:util';
import * as procguard from 'procguard';
import { describe, expect, test } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { errorShape, withOptions } from './observe.mjs';
import { blocking } from './scenarios/blocking.mjs';
import { callers } from './scenarios/callers.mjs';
import { executing } from './scenarios/executing.mjs';
import { forking } from './scenarios/forking.mjs';
import { spawning } from './scenarios/spawning.mjs';
import { stdio } from './scenarios/stdio.mjs';

const topics = { spawning, stdio, forking, executing, blocking, callers };
const subjects = {
  tree: (play) => play(withOptions(procguard, { containment: 'tree' })),
  group: (play) => play(withOptions(procguard, { containment: 'group' })),
  async guardAll(play) {
    let asked = false;
    const hooks = procguard.guardAll({
      policy() {
        asked = true;
      },
    });
    try {
      return await play(node);
    } finally {
      hooks[Symbol.dispose]();
      expect(asked).toBe(true);
    }
  },
};

describe.for(Object.entries(topics))('%s', ([, scenarios]) => {
  describeMatrix(Object.keys(subjects))('under %s, the same as Node', (subject, test) => {
    test.for(Object.keys(scenarios))('%s', async (name, context) => {
      const directory = scratchDirectory(context);
      const play = (api) => scenarios[name](api, directory);
      expect(await subjects[subject](play)).toEqual(await play(node));
      await Promise.all(procguard.reaper.list().map((guard) => guard.ended));
    });
  });
});

test('exec and execFile work with util.promisify, as Node’s do', async () => {
  const attempt = async (api) => {
    const passing = promisify(api.exec)('echo yes');
    const failing = promisify(api.execFile)('sh', ['-c', 'echo no; exit 2']).catch(errorShape);
    return [passing.child instanceof node.ChildProcess, await passing, await failing];
  };
  expect(await attempt(procguard)).toEqual(await attempt(node));
});
