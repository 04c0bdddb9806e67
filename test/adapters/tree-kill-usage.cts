import treeKill = require('procguard/tree-kill');

treeKill(100, (error) => error?.message);
treeKill.sync('100', 9);
// @ts-expect-error A pid is required.
treeKill();
