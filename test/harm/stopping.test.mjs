import { describe } from 'vitest';
import { programs } from './programs.mjs';
import { describeStopsOf } from './unharmed.mjs';

describe.concurrent('side by side', () => describeStopsOf(programs));
