// As on a kernel with neither pidfds nor lists of children.
process.env.PROCGUARD_DISABLE = 'pidfd,children-file';

await import('../load/unguarded.test.mjs');
