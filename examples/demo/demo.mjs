// Starts the same stubborn tree from two hosts, kills both hosts, and shows who is left.
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { checkIdentity, identify, signalProcess, spawn, waitForExit } from 'procguard';

const ROLES = {
  child: 'child',
  grandchild: 'grandchild that ignores SIGTERM',
  daemon: 'daemon in a session of its own',
};

console.log('Two hosts start the same command, one with child_process and one with procguard.');
const [plain, guarded] = await Promise.all(['node:child_process', 'procguard'].map(startHost));

console.log('Both hosts get SIGKILL, so neither can clean up.\n');
for (const { host } of [plain, guarded]) signalProcess(host.identity, 'SIGKILL');
await Promise.all([plain.host.exited, guarded.host.exited]);
await Promise.all(guarded.members.map((member) => waitForExit(member, { timeout: 30_000 })));

printRow('', 'child_process', 'procguard');
Object.values(ROLES).forEach((description, index) => {
  printRow(description, fateOf(plain.members[index]), fateOf(guarded.members[index]));
});

const reports = await Promise.all(
  [plain, guarded].map(({ host }) => host.stop({ gracePeriod: 0 })),
);
const left = reports.flatMap((report) => report.survivors);
console.log(`\nThe demo has cleaned up after itself: ${left.length} processes are left.`);

// The hosts are guarded too, so even an interrupted demo leaves nothing behind.
async function startHost(library) {
  const script = fileURLToPath(new URL('host.mjs', import.meta.url));
  const host = spawn(process.execPath, [script, library], { stdio: ['ignore', 'pipe', 'inherit'] });
  const roles = Object.keys(ROLES);
  const found = new Map();
  for await (const line of createInterface({ input: host.stdout })) {
    const [role, pid] = line.split(' ');
    found.set(role, identify(Number(pid)));
    if (found.size === roles.length) return { host, members: roles.map((name) => found.get(name)) };
  }
  throw new Error(`The host that uses ${library} ended before its tree was up`);
}

function fateOf(identity) {
  const fates = { same: 'STILL RUNNING', gone: 'gone', different: 'gone', unknown: 'unknown' };
  return `${fates[checkIdentity(identity)]} (pid ${identity.pid})`;
}

function printRow(description, first, second) {
  console.log(`  ${description.padEnd(34)}${first.padEnd(29)}${second}`);
}
