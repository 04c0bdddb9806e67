import { test } from 'node:test';
import { gvisor } from '../helpers/gvisor.mjs';
import { casesOf, IMPLEMENTATIONS, runScenario } from '../stopping/implementations.mjs';
import { SCENARIOS } from '../stopping/scenarios.mjs';
import { scratch } from './support/places.mjs';

for (const { title, scenario, implementation } of casesOf(IMPLEMENTATIONS, SCENARIOS)) {
  const needsHidden = implementation.holder === 'ledger' || scenario.needs?.includes('orders');
  const skip = gvisor && needsHidden && 'gVisor hides the boot, and signal handlers';
  test(title, { skip }, () => runScenario(scenario, implementation, scratch()));
}
