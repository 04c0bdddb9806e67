import { programs } from '../harm/programs.mjs';
import { describeStopsOf } from '../harm/unharmed.mjs';

describeStopsOf(programs.filter(({ races }) => races));
