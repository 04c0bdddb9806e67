import { applicationFrom } from './application.js';
import { restart } from './restart.js';
import { sweep } from './sweep.js';
import type { Services, ServicesOptions } from './types.js';

/** Declares an application's kinds of service, so that they and nothing else can be stopped. */
export function defineServices(options: ServicesOptions): Services {
  const app = applicationFrom(options);
  return {
    stop: (sweepOptions = {}) => sweep(app, sweepOptions),
    restart: (report, restartOptions = {}) => restart(app, report, restartOptions),
  };
}
