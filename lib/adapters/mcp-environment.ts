const onWindows = process.platform === 'win32';

/** The names that the MCP SDK passes on. Any other variable may hold a secret. */
const INHERITED = onWindows
  ? [
      'APPDATA',
      'COMSPEC',
      'HOMEDRIVE',
      'HOMEPATH',
      'LOCALAPPDATA',
      'PATH',
      'PATHEXT',
      'PROCESSOR_ARCHITECTURE',
      'PROGRAMDATA',
      'PROGRAMFILES',
      'PROGRAMFILES(X86)',
      'PROGRAMW6432',
      'SYSTEMDRIVE',
      'SYSTEMROOT',
      'TEMP',
      'USERNAME',
      'USERPROFILE',
      'WINDIR',
    ]
  : ['HOME', 'LOGNAME', 'PATH', 'SHELL', 'TERM', 'USER'];

export function serverEnvironment(given: Record<string, string>): Record<string, string> {
  // Windows ignores case, so an inherited PATH would compete with a given Path.
  const overridden = Object.keys(given).map((name) => (onWindows ? name.toUpperCase() : name));
  const inherited = INHERITED.filter((name) => !overridden.includes(name)).flatMap((name) => {
    const value = process.env[name];
    return value === undefined || isShellFunction(value) ? [] : [[name, value]];
  });
  return { ...Object.fromEntries(inherited), ...given };
}

function isShellFunction(value: string): boolean {
  return value.startsWith('()');
}
