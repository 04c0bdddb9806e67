// The data is as each release wrote it on Linux, but for the boot id, which no machine has.
import { chmodSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkIdentity, identify, sameProcess } from 'procguard';
import { describe, expect, test } from 'vitest';
import { fixture } from '../helpers/scratch.mjs';
import { recordFile, scratchLedger, startDaemon } from './helpers.mjs';

const read = (file) => JSON.parse(readFileSync(file, 'utf8'));
const identities = read(fixture('ledger/written-by-0.1.0/identities.json'));
const OWNER = '/srv/projects/café';

describe.for(['0.1.0', '0.2.0'])('the ledger of %s', (release) => {
  const data = fixture(`ledger/written-by-${release}`);
  const listing = read(join(data, 'listing.json'));

  function copyOfLedger(context) {
    const made = scratchLedger(context, OWNER);
    cpSync(join(data, 'records'), join(made.dir, 'records'), { recursive: true });
    // A checkout has the modes that its umask gave it.
    for (const path of ['', ...readdirSync(made.dir, { recursive: true })]) {
      chmodSync(join(made.dir, path), 0o700);
    }
    return made;
  }

  test('opens whole', async (context) => {
    const { ledger, problems } = copyOfLedger(context);
    expect(listing).toHaveLength(3);
    const fromAnotherBoot = listing.map((record) => ({
      ...record,
      holders: record.holder && [record.holder],
      status: 'different',
    }));
    expect(await ledger.list({ allOwners: true })).toEqual(fromAnotherBoot);
    expect(problems).toEqual([]);
  });

  test("has its records pruned, and another owner's left", async (context) => {
    const { ledger } = copyOfLedger(context);
    const { dropped, ...rest } = await ledger.prune();
    expect(dropped.map(({ name }) => name)).toEqual(['language server ✓', 'web']);
    expect(rest).toEqual({ stopped: [], failures: [], problems: [] });
    expect(await ledger.list({ allOwners: true })).toMatchObject([
      { owner: 'C:\\Projects\\other' },
    ]);
  });

  test('keeps the place and the fields of a record that is written again', async (context) => {
    const { open, dir } = scratchLedger(context);
    for (const { owner, name, identity, tags, holder } of listing) {
      await open(owner).record(name, identity, { tags, holder });
      const { command, recordedAt, cwd, log, ...kept } = read(recordFile(data, owner, name));
      expect(read(recordFile(dir, owner, name))).toMatchObject({
        ...kept,
        command: [],
        recordedAt: expect.any(String),
      });
    }
  });
});

test('0.2.0 finds what it needs in a shared record, and no holder to act on', async (context) => {
  const { ledger, dir } = scratchLedger(context);
  const [web, other] = await Promise.all([startDaemon(context), startDaemon(context)]);
  await ledger.record('web', web.identity, { holder: [identify(process.pid), other.identity] });
  // It ignores these two, and has a rule for each of the others.
  const { holders, machine, ...known } = read(recordFile(dir, 'project', 'web'));
  expect(holders).toHaveLength(2);
  expect(known).toEqual({
    version: 1,
    name: 'web',
    owner: 'project',
    identity: { ...web.identity, followExec: true },
    command: web.spawnargs,
    tags: {},
    recordedAt: expect.any(String),
  });
});

test('the identities of 0.1.0 are understood, with a unique id or without', () => {
  const [strict, following, other, withoutId] = identities;
  expect(identities.map(checkIdentity)).toEqual(Array(4).fill('different'));
  const matches = [following, withoutId, other].map((one) => sameProcess(one, strict));
  expect(matches).toEqual([true, true, false]);
});

test.runIf(process.platform === 'linux')(
  'an identity is still spelled as 0.1.0 spelled them',
  () => {
    const spelling = {
      pid: expect.any(Number),
      startMarker: expect.stringMatching(/^\d+(-\d+)?$/),
      executable: expect.stringMatching(/^\//),
      scope: expect.stringMatching(/^[0-9a-f-]{36}\/\d+$/),
      image: expect.stringMatching(/^\d+:\d+@[0-9a-z]+$/),
    };
    expect([identities[0], identify(process.pid)]).toEqual([spelling, spelling]);
  },
);
