import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from 'procguard';

/** Shows `text` in the user's editor, on this terminal. Resolves with the reason if that fails. */
export async function openInEditor(text) {
  const directory = await mkdtemp(join(tmpdir(), 'output-'));
  const file = join(directory, 'output.txt');
  // Ctrl-C reaches both processes, and is the editor's to interpret.
  const ignore = () => {};
  process.on('SIGINT', ignore);
  try {
    await writeFile(file, text);
    // Node goes on reading after Ink has let go, and would take the editor's keys.
    process.stdin.pause();
    const result = await run(editorCommand(), [], {
      shell: true,
      env: { ...process.env, FILE: file },
      stdio: 'inherit',
      // A graphical editor's window may outlive the command that opened it.
      leftovers: 'release',
    });
    return result.reason;
  } finally {
    process.off('SIGINT', ignore);
    await rm(directory, { recursive: true });
  }
}

// EDITOR is a piece of shell, such as `code --wait`. The file name is not, so it goes in a variable.
function editorCommand() {
  return process.platform === 'win32'
    ? `${process.env.EDITOR || 'notepad'} "%FILE%"`
    : `exec ${process.env.EDITOR || 'vi'} "$FILE"`;
}
