import { readdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ProcguardError, printable, quoted } from '../../errors/index.js';
import { type ProcessIdentity, sameProcess } from '../../identity/index.js';
import { ledgerError, reasonOf, unlessMissing } from '../failures.js';
import { mapInSlices } from '../pacing.js';
import { ContentError, readSmallFile } from '../text-file.js';
import type { LedgerProblem, LedgerRecord } from '../types.js';
import { digest } from './digest.js';
import { checkPrivate, makePrivate } from './directory.js';
import { onceUnshared, replaceDurably } from './files.js';
import { decodeRecord, encodeRecord, MAX_RECORD_BYTES, NewerFormatError } from './format.js';
import { clearDeadClaims, withLock } from './lock.js';

const OWNER_DIRECTORY = /^[0-9a-f]{32}$/;
const RECORD_FILE = /^[^.].*\.json$/;

/** How long to wait for a lock that its holder needs only for one write. */
export const LOCK_PATIENCE = 30_000;

/** One name's place in the ledger, while its lock is held. */
export interface Slot {
  read(): LedgerRecord | undefined;
  /** Also gives up the lock, so it comes last. */
  write(record: LedgerRecord): Promise<void>;
  remove(): Promise<boolean>;
}

export interface Contents {
  records: LedgerRecord[];
  problems: LedgerProblem[];
}

/** The files of a ledger, as one owner sees them. Readers take no lock. */
export class Store {
  readonly #records: string;
  readonly #locks: string;
  readonly #ownKey: string;
  readonly #ownRecords: string;

  constructor(
    readonly dir: string,
    readonly owner: string,
    readonly area: 'records' | 'jobs' = 'records',
  ) {
    this.#records = join(dir, area);
    this.#locks = join(dir, 'locks');
    this.#ownKey = digest(owner);
    this.#ownRecords = join(this.#records, this.#ownKey);
  }

  /** The record of that name, or the problem with it, or neither. */
  find(name: string): Contents {
    this.#reading(() => [this.dir, this.#records, this.#ownRecords].forEach(checkPrivate));
    return this.#load(this.fileOf(name), { records: [], problems: [] });
  }

  /** Throws if the record exists and cannot be used, since it may name a live process. */
  read(name: string): LedgerRecord | undefined {
    return usable(name, this.find(name));
  }

  async readAll({ allOwners }: { allOwners: boolean }): Promise<Contents> {
    const contents: Contents = { records: [], problems: [] };
    this.#reading(() => checkPrivate(this.dir));
    const ownerKeys = this.#entries(this.#records).filter((key) =>
      allOwners ? OWNER_DIRECTORY.test(key) : key === this.#ownKey,
    );
    const files = await mapInSlices(ownerKeys, (key) => this.#filesOf(key, contents));
    await mapInSlices(files.flat(), (file) => this.#load(file, contents));
    contents.records.sort(byOwnerAndName);
    return contents;
  }

  /** Failures of the ledger itself become our error; what `action` throws passes unchanged. */
  async change<T>(name: string, patience: number, action: (slot: Slot) => Promise<T>): Promise<T> {
    const file = this.fileOf(name);
    const subject = `The ledger record ${quoted(name)}`;
    const lock = { directory: this.#locks, key: this.#slotKey(name), subject };
    const fail = (cause: unknown): never => {
      throw ledgerError(`change the record ${quoted(name)} in ${this.dir}`, cause);
    };
    let acting = false;
    try {
      makePrivate(this.dir, this.#locks, this.#records, this.#ownRecords);
      return await withLock(lock, patience, (claim) => {
        acting = true;
        return action({
          read: () => usable(name, this.#load(file, { records: [], problems: [] })),
          // The claim becomes the record, so a writer that has lost its claim cannot write.
          write: (record) => replaceDurably(file, claim, encodeRecord(record)).catch(fail),
          remove: () => onceUnshared(() => removeFile(file)).catch(fail),
        });
      });
    } catch (error) {
      if (acting) throw error;
      return fail(error);
    }
  }

  /** Removes a record unless it has come to name another process since it was read. */
  discard(name: string, identity: ProcessIdentity, patience: number): Promise<boolean> {
    return this.change(name, patience, async (slot) => {
      const current = slot.read();
      return current !== undefined && sameStart(current.identity, identity) && slot.remove();
    });
  }

  prepareLog(name: string): string {
    const logs = join(this.dir, 'logs');
    try {
      makePrivate(logs);
    } catch (error) {
      throw ledgerError(`create ${logs}`, error);
    }
    return join(logs, `${this.#slotKey(name)}.log`);
  }

  tidy(): void {
    checkPrivate(this.#locks);
    clearDeadClaims(this.#locks);
  }

  fileOf(name: string, owner = this.owner): string {
    const directory = owner === this.owner ? this.#ownRecords : join(this.#records, digest(owner));
    return join(directory, `${digest(name)}.json`);
  }

  #slotKey(name: string): string {
    return digest(this.#ownKey + digest(name));
  }

  #filesOf(ownerKey: string, { problems }: Contents): string[] {
    const directory = join(this.#records, ownerKey);
    try {
      const names = this.#entries(directory).filter((name) => RECORD_FILE.test(name));
      return names.map((name) => join(directory, name));
    } catch (error) {
      if (ownerKey === this.#ownKey) throw error;
      problems.push(problemWith(directory, error));
      return [];
    }
  }

  #entries(directory: string): string[] {
    return this.#reading(() => {
      checkPrivate(directory);
      // Some file systems list a name twice if its file is replaced meanwhile.
      return [...new Set(unlessMissing(() => readdirSync(directory)))];
    });
  }

  #reading<T>(operation: () => T): T {
    try {
      return operation();
    } catch (error) {
      throw ledgerError(`read the ledger in ${this.dir}`, error);
    }
  }

  #load(file: string, contents: Contents): Contents {
    try {
      const bytes = unlessMissing(() => readSmallFile(file, MAX_RECORD_BYTES));
      if (!bytes) return contents;
      const record = decodeRecord(bytes);
      if (this.fileOf(record.name, record.owner) !== file) {
        throw new ContentError('its name or owner is not the one under which it is filed');
      }
      if ((this.area === 'jobs') !== Boolean(record.keeper && record.options)) {
        throw new ContentError("a job's record, and no other, has a keeper and options");
      }
      contents.records.push(record);
    } catch (error) {
      contents.problems.push(problemWith(file, error));
    }
    return contents;
  }
}

export function byOwnerAndName(a: LedgerRecord, b: LedgerRecord): number {
  return compare(a.owner, b.owner) || compare(a.name, b.name);
}

function sameStart(a: ProcessIdentity, b: ProcessIdentity): boolean {
  return sameProcess({ ...a, followExec: true }, b);
}

function usable(name: string, { records, problems: [problem] }: Contents) {
  if (!problem) return records[0];
  throw new ProcguardError(
    'ERR_PROCGUARD_LEDGER',
    `The ledger record ${quoted(name)} cannot be used: ${problem.reason}. ` +
      `Once its process is known to have ended, delete ${problem.file}`,
  );
}

function problemWith(file: string, error: unknown): LedgerProblem {
  const reason = printable(reasonOf(error));
  if (error instanceof NewerFormatError) return { file, kind: 'newer', reason };
  return { file, kind: error instanceof ContentError ? 'damaged' : 'unreadable', reason };
}

function removeFile(file: string): boolean {
  return (
    unlessMissing(() => {
      unlinkSync(file);
      return true;
    }) ?? false
  );
}

function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
