// A flood on a terminal whose reader takes its time, as an emulator does.
import * as ours from 'procguard/pty';
import { expect, test } from 'vitest';
import { startScenario } from '../gauntlet/scenario.mjs';
import * as theirs from '../helpers/node-pty.mjs';
import { terminal } from '../job/helpers.mjs';
import { openSession } from './session.mjs';

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

// What a terminal holds is shown too, if the key is slow to take effect.
const MOST_BYTES_AFTER_THE_KEY = 128 * 1024;

test.for(Object.entries({ 'node-pty': theirs, 'procguard/pty': ours }))(
  'under %s, Ctrl-C is followed by no backlog',
  async ([, library], context) => {
    const { pty, exited } = openSession(context, library, ['yes', []]);
    let shown = 0;
    let shownAtKey;
    pty.onData(({ length }) => {
      shown += length;
      if (shown >= 300_000 && !shownAtKey) {
        shownAtKey = shown;
        pty.write('\x03');
      }
      block(length / 1000);
    });
    expect((await exited).signal).toBe(2);
    expect(shown - shownAtKey).toBeLessThan(MOST_BYTES_AFTER_THE_KEY);
  },
);

test.for(['procguard/pty', 'startJob', 'run'])(
  'under %s, timers run between any two slow chunks',
  async (face, context) => {
    const scenario = ({ procguard, require, report, face, terminal }) => {
      const controller = new AbortController();
      let [chunks, inThisTurn, mostInOneTurn] = [0, 0, 0];
      const timer = setInterval(() => {
        inThisTurn = 0;
      }, 1);
      function onOutput() {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
        mostInOneTurn = Math.max(mostInOneTurn, ++inThisTurn);
        if (++chunks !== 50) return;
        report({ mostInOneTurn });
        clearInterval(timer);
        controller.abort();
      }
      if (face === 'procguard/pty') {
        const pty = require(face).spawn('yes');
        pty.onData(onOutput);
        controller.signal.onabort = () => pty.kill();
      } else {
        procguard[face]('yes', [], { terminal, onOutput, signal: controller.signal });
      }
    };
    const host = startScenario(context, { face, terminal }, scenario);
    expect(await host.next('mostInOneTurn')).toBe(1);
    expect(await host.status).toEqual({ code: 0, signal: null });
  },
);
