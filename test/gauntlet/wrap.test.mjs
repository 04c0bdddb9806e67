import { describe, test } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { endings, endingsNamed } from './endings.mjs';
import { runGauntlet, spawnerNamed } from './runner.mjs';
import { shapes, trackable } from './shapes.mjs';
import { expectNothingLeft } from './verdicts.mjs';

const linux = process.platform === 'linux';

async function expectContained(ending, { detached, env, covered = linux ? shapes : trackable }) {
  const result = await runGauntlet({
    spawner: spawnerNamed('wrapped'),
    options: { gracePeriod: 50, detached },
    // A wrapper exits with its command, which leaves a spawner nothing to stop.
    shapes: covered.filter((shape) => ending.status || !shape.leaderExits),
    ending,
    env,
  });
  expectNothingLeft(result, ending);
}

describe('wrap() under plain spawn leaves nothing of any shape', () => {
  // A wrapper watches the host process, so it cannot see a Worker end.
  const seen = endings.filter((ending) => ending.inside !== 'terminate');
  test.for(seen)('$name', (ending) => expectContained(ending, {}));
});

const slice = endingsNamed('stop()', 'SIGKILL');

describe('with the wrapper leading a session', () => {
  test.for(slice)('$name', (ending) => expectContained(ending, { detached: true }));
});

if (linux) {
  describeMatrix(['pidfd', 'children-file', 'subreaper'])('without %s', (mechanism, test) => {
    const covered = mechanism === 'subreaper' ? trackable : shapes;
    const env = { PROCGUARD_DISABLE: mechanism };
    test.for(slice)('$name', (ending) => expectContained(ending, { env, covered }));
  });
}
