// The trees of the gauntlet, built by the program in program/.
//   escapes     A member leaves the leader's process group.
//   anonymous   A member sheds session, lineage and environment.
//   elusive     No member lives long enough to be found in a listing of processes.
//   leaderExits The leader is gone before the ending begins.
//   needsKeeper The shape acts on its keeper.

const portable = [
  { name: 'lone', about: 'one process' },
  { name: 'grandchild', about: 'three generations' },
  { name: 'own-group', about: 'a child in its own group', escapes: true },
  { name: 'own-session', about: 'a child in its own session', escapes: true },
  { name: 'daemon', about: 'a double-forked daemon', escapes: true },
  {
    name: 'scrubbed-daemon',
    about: 'a daemon with its environment cleared and its descriptors closed',
    escapes: true,
    anonymous: true,
  },
  { name: 'deaf', about: 'a leader that ignores SIGTERM' },
  { name: 'deaf-child', about: 'a leader that dies of SIGTERM, and a child that ignores it' },
  { name: 'stopped', about: 'a stopped descendant' },
  { name: 'leader-gone', about: 'a child whose leader has exited', leaderExits: true },
  {
    name: 'leader-gone-session',
    about: 'the same, deaf and in its own session',
    leaderExits: true,
    escapes: true,
  },
  { name: 'respawner', about: 'supervisors that replace whatever dies' },
  { name: 'forks-on-term', about: 'answers SIGTERM by leaving a successor in a new session' },
  {
    name: 'hopper',
    about: 'forks, exits and calls setsid in a loop',
    escapes: true,
    elusive: true,
  },
  { name: 'deep', about: 'a chain of twelve sessions', escapes: true },
  { name: 'wide', about: 'twenty children' },
];

const linux = [
  { name: 'zombie-main', about: 'a main thread that has exited, and a live second thread' },
  { name: 'thread-child', about: 'a session forked by a second thread', escapes: true },
  { name: 'subreaper', about: 'a daemon that lands on a subreaper in the tree', escapes: true },
  { name: 'sibling', about: 'a process made with CLONE_PARENT' },
  { name: 'vfork-parent', about: 'a leader that is suspended in vfork' },
  { name: 'silent-clone', about: 'a child that sends no SIGCHLD' },
  { name: 'traced', about: 'a child in a ptrace stop' },
  { name: 'odd-name', about: 'not dumpable, with a name that reads like the stat of a zombie' },
  { name: 'stops-keeper', about: 'sends its keeper SIGSTOP', needsKeeper: true },
  { name: 'signals-keeper', about: 'sends its keeper thirteen other signals', needsKeeper: true },
];

export const shapes = process.platform === 'linux' ? [...portable, ...linux] : portable;

/** What a keeper that is no subreaper can follow, by session, lineage or environment mark. */
export const trackable = shapes.filter((shape) => !shape.anonymous && !shape.elusive);
