// What is meant to stay does, however the rest of its tree is ended.
import { run } from 'procguard';
import { describe, expect, test } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { daemons, JOBS, withDaemons } from './daemons.mjs';
import { endings, underChildProcess } from './endings.mjs';
import { Subject } from './subject.mjs';

const gracePeriod = FOREVER;
const ALL = Object.keys(daemons);
const pidsIn = (list = []) => list.map(({ pid }) => pid);

class DaemonStarter extends Subject {
  constructor(context) {
    super(context, withDaemons);
  }

  pidsOf(names) {
    return names.map((name) => Number(this.read(`${name}.pid`) || Number.NaN));
  }

  isReady() {
    const isReady = super.isReady();
    this.own(...this.pidsOf(ALL).filter(Boolean));
    return isReady;
  }

  /** Expects that of all that it started these have stayed, and still do their work. */
  async expectSpared(names, report) {
    const others = this.pidsOf([...JOBS, ...ALL.filter((name) => !names.includes(name))]);
    expect(others.every((pid) => pid > 1)).toBe(true);
    await untilGone(...others);
    for (const name of names) await until(() => daemons[name](this.cwd), `${name} works`);
    if (!report) return;
    expect(pidsIn(report.spared)).toEqual(expect.arrayContaining(this.pidsOf(names)));
    expect(pidsIn(report.stopped)).toEqual(expect.arrayContaining(others));
    expect(pidsIn(report.stopped).filter(isAlive)).toEqual([]);
    expect('spared' in report).toBe(names.length > 0);
  }
}

describe.concurrent('daemons', () => {
  test('work on under child_process, and so do background jobs', async (context) => {
    const subject = new DaemonStarter(context);
    await underChildProcess(subject);
    for (const name of ALL) await until(() => daemons[name](subject.cwd), `${name} works`);
    expect(subject.pidsOf(JOBS).map(isAlive)).toEqual([true, true, true]);
  });

  const ofTrees = endings.filter(({ unguarded, groupOnly }) => !unguarded && !groupOnly);
  test.for(ofTrees)('outlive $name, and background jobs do not', async ({ end }, context) => {
    const subject = new DaemonStarter(context);
    const { report } = await end(subject, { gracePeriod });
    await subject.expectSpared(ALL, report);
  });

  describeMatrix(ofTrees.filter(({ principal }) => principal))('at $name', ({ end }, test) => {
    test.for([
      ['nobody is spared', {}, []],
      ['all daemons are spared', { daemons: true }, ALL],
      ['only those named are spared', { programs: ['ssh-agent', 'tmux'] }, ['ssh-agent', 'tmux']],
    ])('without shared programs, %s', async ([, more, names], context) => {
      const subject = new DaemonStarter(context);
      const { report } = await end(subject, { gracePeriod, spare: { shared: false, ...more } });
      await subject.expectSpared(names, report);
    });
  });

  test('outlive SIGKILL of the rest', async (context) => {
    const subject = new DaemonStarter(context);
    const { report } = await endings[0].end(subject, { gracePeriod: 0 });
    await subject.expectSpared(ALL, report);
  });
});

test('the leader is never spared, and what a spared program starts is', async (context) => {
  const script = 'timeout 600 sh -c ": > ready; exec sleep 600" & wait';
  const subject = new Subject(context, { command: ['sh', ['-c', script]] });
  const spare = { programs: ['timeout'] };
  const { report } = await endings[0].end(subject, { spare });
  expect(report.stopped).toEqual([{ pid: expect.any(Number), name: 'sh' }]);
  expect(pidsIn(report.spared).map(isAlive)).toEqual([true, true]);

  const led = await run('sleep', ['600'], { spare: { programs: ['sleep'] }, timeout: 50 });
  expect([led.outcome, led.cleanup.spared]).toEqual(['timeout', undefined]);
});
