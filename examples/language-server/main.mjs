// Prints a TypeScript file's diagnostics, and keeps the server running until Ctrl-D.
import { resolve } from 'node:path';
import { watchDiagnostics } from './typescript.mjs';

const [file] = process.argv.slice(2);
if (!file) {
  console.error('Usage: node main.mjs <file.ts>');
  process.exit(2);
}

const { server, stop } = await watchDiagnostics(resolve(file), (diagnostics) => {
  for (const { range, message } of diagnostics) {
    console.log(`${file}:${range.start.line + 1}: ${message}`);
  }
});
console.log(`The server is pid ${server.pid}. Ctrl-D stops it.`);
process.stdin.on('end', stop).resume();

const { code, signal } = await server.exited;
const { survivors } = await server.ended;
console.log(`The server ended with ${signal ?? `code ${code}`}; ${survivors.length} left running.`);
process.stdin.destroy();
