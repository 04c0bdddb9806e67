import { isUtf8 } from 'node:buffer';
import { checkObject, checkString, invalidValue, outOfRange } from '../../errors/index.js';
import { reasonOf } from '../failures.js';
import { ContentError, decodeText } from '../text-file.js';
import type { LedgerRecord } from '../types.js';
import {
  checkName,
  copyIdentities,
  copyIdentity,
  copyStrings,
  copyTags,
  holderFields,
} from './fields.js';

/** Raised only for a change that would make an older reader act wrongly. See docs/formats.md. */
const VERSION = 1;

export const KEEPER_ID = /^[0-9a-f]{24}$/;

export const MAX_RECORD_BYTES = 8 * 1024 * 1024;

export class NewerFormatError extends ContentError {}

export function encodeRecord(record: LedgerRecord): Buffer {
  const bytes = Buffer.from(`${JSON.stringify({ version: VERSION, ...record }, null, 2)}\n`);
  if (bytes.length > MAX_RECORD_BYTES) {
    throw outOfRange('record', `at most ${MAX_RECORD_BYTES} bytes as JSON`, bytes.length);
  }
  return bytes;
}

export function decodeRecord(bytes: Buffer): LedgerRecord {
  try {
    const json = decodeText(bytes);
    if (json.includes('\0') || (json.includes('\ufffd') && !isUtf8(bytes))) {
      throw new ContentError('it is not JSON in a known encoding; save it as UTF-8');
    }
    const fields: unknown = JSON.parse(json);
    checkObject('record', fields);
    return recordFrom(fields as Record<string, unknown>);
  } catch (error) {
    throw error instanceof ContentError ? error : new ContentError(reasonOf(error));
  }
}

function recordFrom(fields: Record<string, unknown>): LedgerRecord {
  const { version, name, owner, identity, command, tags, recordedAt, machine, cwd, log } = fields;
  if (typeof version === 'number' && version > VERSION) {
    throw new NewerFormatError(`its format is version ${version}; this procguard reads ${VERSION}`);
  }
  if (version !== VERSION) throw invalidValue('record.version', `must be ${VERSION}`, version);
  checkName('record.name', name);
  checkName('record.owner', owner);
  return {
    name,
    owner,
    identity: copyIdentity('record.identity', identity),
    command: copyStrings('record.command', command),
    tags: copyTags('record.tags', tags ?? {}),
    recordedAt: text('record.recordedAt', recordedAt),
    ...holderFields(holdersFrom(fields)),
    ...(machine != null && { machine: text('record.machine', machine) }),
    ...(cwd != null && { cwd: text('record.cwd', cwd) }),
    ...(log != null && { log: text('record.log', log) }),
    ...(fields.keeper != null && { keeper: keeperFrom(fields.keeper) }),
    ...(fields.options != null && { options: optionsFrom(fields.options) }),
  };
}

function keeperFrom(keeper: unknown): NonNullable<LedgerRecord['keeper']> {
  checkObject('record.keeper', keeper);
  const { id, identity } = keeper as Record<string, unknown>;
  // It becomes a path, which is removed in the end.
  if (typeof id !== 'string' || !KEEPER_ID.test(id)) {
    throw invalidValue('record.keeper.id', 'must be 24 hexadecimal digits', id);
  }
  return { id, identity: copyIdentity('record.keeper.identity', identity) };
}

function optionsFrom(options: unknown): Record<string, unknown> {
  checkObject('record.options', options);
  return options as Record<string, unknown>;
}

function holdersFrom({ holder, holders }: Record<string, unknown>) {
  if (holders != null) return copyIdentities('record.holders', holders);
  return holder == null ? [] : [copyIdentity('record.holder', holder)];
}

function text(field: string, value: unknown): string {
  checkString(field, value);
  return value;
}
