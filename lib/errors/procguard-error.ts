/** Every way in which procguard fails, other than misuse and a command that cannot be spawned. */
export type ProcguardErrorCode =
  /** The addon or the keeper is missing, or cannot run here. */
  | 'ERR_PROCGUARD_UNAVAILABLE'
  /** This platform or runtime cannot do what was asked. */
  | 'ERR_PROCGUARD_UNSUPPORTED'
  /** A process, or the process table, cannot be read. */
  | 'ERR_PROCGUARD_UNREADABLE'
  /** The target is the caller, an ancestor, or otherwise never to be signalled. */
  | 'ERR_PROCGUARD_PROTECTED'
  /** A command run with `check: true` did not succeed. */
  | 'ERR_PROCGUARD_COMMAND_FAILED'
  /** An MCP server sent a line that is no message, or is too long. */
  | 'ERR_PROCGUARD_BAD_MESSAGE'
  /** An MCP server has ended, or was never started. */
  | 'ERR_PROCGUARD_DISCONNECTED'
  /** A ledger cannot be read or written, is not private, or holds an unusable record. */
  | 'ERR_PROCGUARD_LEDGER'
  /** Another process kept a ledger record locked for too long. */
  | 'ERR_PROCGUARD_BUSY'
  /** A lasting job of that name is running another command. */
  | 'ERR_PROCGUARD_CONFLICT'
  /** A daemon ended or ran out of time before it was ready, or a keeper did not take its lease. */
  | 'ERR_PROCGUARD_START_FAILED'
  /** A pid file cannot be read, or holds no pid. */
  | 'ERR_PROCGUARD_PID_FILE'
  /** A system call failed; `cause` says which. */
  | 'ERR_PROCGUARD_SYSTEM';

export class ProcguardError extends Error {
  override readonly name = 'ProcguardError';
  readonly code: ProcguardErrorCode;

  constructor(code: ProcguardErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
