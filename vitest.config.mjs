import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,mjs}'],
    // These bound a hang. No test asserts on speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    pool: 'forks',
    // 'procguard' is the built package, loaded by Node itself as it is for users.
    server: { deps: { external: [/\/dist\//] } },
  },
});
