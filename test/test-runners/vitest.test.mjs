// The timers are faked before procguard is loaded.
import { createRequire } from 'node:module';
import { afterAll, beforeAll, test, vi } from 'vitest';

const require = createRequire(import.meta.url);
const { likeNode, ours } = require('./fixtures/scenarios.cjs');

beforeAll(() => void vi.useFakeTimers());
afterAll(() => void vi.useRealTimers());

test.for(Object.entries(likeNode))('Node: %s', ([, scenario]) =>
  scenario(require('node:child_process')),
);
test.for(Object.entries({ ...likeNode, ...ours }))('procguard: %s', ([, scenario]) =>
  scenario(require('procguard')),
);
