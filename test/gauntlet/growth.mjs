import { until } from '../helpers/processes.mjs';
import { childrenOf, descriptorCountOf } from './inspect.mjs';

/** The host says `warm`, waits for `go`, works, and says `done`. It must then hold no more than before. */
export async function expectNoGrowth(host) {
  await host.next('warm');
  await until(() => childrenOf(host.pid).length === 0, 'the host has no child');
  const before = descriptorCountOf(host.pid);
  host.go();
  const result = await host.next('done');
  await until(() => childrenOf(host.pid).length === 0, 'the host has no child, live or zombie');
  await until(() => descriptorCountOf(host.pid) <= before, 'no descriptor is left');
  return result;
}
