import treeKill, { sync } from 'procguard/tree-kill';

treeKill(100, 'SIGKILL', (error) => error?.message);
sync(100);
// @ts-expect-error The synchronous form has no callback.
treeKill.sync(100, () => {});
