// The ways in which the gauntlet ends a tree.
//   first    What the test does before all that follows.
//   inside   What the host does when told to go: an action of hosts/gauntlet.mjs.
//   signal   What the host is then sent, or its whole group with `toGroup`.
//   status   How the host must end. Without one it lives on, and must then exit by itself.
//   killAfter  For a host that may hang: milliseconds until it gets SIGKILL as well.
//   abrupt   No code can run in the host.
//   withKeepers  Nor in a keeper, since each is killed too.

export const killedBy = (signal) => ({ code: null, signal });
const bySignal = (signal) => ({ name: signal, signal, status: killedBy(signal) });

export const endings = [
  { name: 'stop()', inside: 'stop' },
  { name: 'timeout', inside: 'timeout' },
  { name: 'Worker terminated', inside: 'terminate' },
  { name: 'process.exit', inside: 'exit', status: { code: 3, signal: null } },
  { name: 'exception', inside: 'throw', status: { code: 1, signal: null } },
  bySignal('SIGINT'),
  bySignal('SIGTERM'),
  bySignal('SIGHUP'),
  bySignal('SIGQUIT'),
  { ...bySignal('SIGTERM'), name: 'SIGTERM with a blocked loop', inside: 'block' },
  { name: 'abort', inside: 'abort', status: killedBy('SIGABRT'), abrupt: true },
  { ...bySignal('SIGKILL'), abrupt: true },
  { ...bySignal('SIGKILL'), name: "SIGKILL to the host's group", toGroup: true, abrupt: true },
];

/** Apart from the others, since less is promised for it. */
export const killedWithKeepers = {
  ...bySignal('SIGKILL'),
  name: 'host and keeper killed together',
  abrupt: true,
  withKeepers: true,
};

export function endingsNamed(...names) {
  return names.map((name) => {
    const ending = endings.find((candidate) => candidate.name === name);
    if (!ending) throw new Error(`No ending is named ${name}`);
    return ending;
  });
}
