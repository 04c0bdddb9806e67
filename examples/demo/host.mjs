// Stands for your application. The two runs differ only in where `spawn` comes from.
import { fileURLToPath } from 'node:url';

const { spawn } = await import(process.argv[2]);
const stubborn = fileURLToPath(new URL('stubborn.mjs', import.meta.url));

spawn(process.execPath, [stubborn], { stdio: ['ignore', 'inherit', 'inherit'], gracePeriod: 500 });
