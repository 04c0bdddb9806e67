import { test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { casesOf, runScenario, WITH_FALLBACKS } from './implementations.mjs';
import { SCENARIOS } from './scenarios.mjs';

for (const { title, scenario, implementation } of casesOf(WITH_FALLBACKS, SCENARIOS)) {
  test.concurrent(title, (context) =>
    runScenario(scenario, implementation, scratchDirectory(context)),
  );
}
