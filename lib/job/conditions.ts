import { types } from 'node:util';
import { checkAbortSignal, checkMilliseconds, checkOneOf, invalidType } from '../errors/index.js';
import { ownCopy } from '../request/index.js';
import { checkPort } from '../snapshot/index.js';
import { checkFields } from './fields.js';
import type { Transcript } from './transcript.js';
import type { JobConditions } from './types.js';

const FIELDS = ['exit', 'output', 'url', 'port', 'silence', 'prompt', 'from', 'timeout', 'signal'];

export function checkConditions(given: JobConditions, transcript: Transcript): JobConditions {
  checkFields('until', given, FIELDS);
  const until = ownCopy(given);
  const { output, port, silence, from, timeout } = until;
  for (const flag of ['exit', 'url', 'prompt'] as const) {
    if (until[flag] !== undefined) checkOneOf(`until.${flag}`, until[flag], [true, false]);
  }
  if (output !== undefined && typeof output !== 'string' && !types.isRegExp(output)) {
    throw invalidType('until.output', 'of type string or an instance of RegExp', output);
  }
  if (typeof port === 'number') checkPort('until.port', port);
  else if (port !== undefined && port !== true && typeof port !== 'function') {
    throw invalidType('until.port', 'of type number or function, or true', port);
  }
  if (silence !== undefined) checkMilliseconds('until.silence', silence);
  if (timeout !== undefined) checkMilliseconds('until.timeout', timeout);
  if (from !== undefined) transcript.checkCursor('until.from', from);
  checkAbortSignal('until.signal', until.signal);
  return until;
}
