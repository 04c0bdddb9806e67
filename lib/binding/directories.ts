import type { NativeFailure } from './values.js';

export interface NativeAccount {
  id: string;
  name: string;
}

/** Mirrors `DirectoryAccess` in native/os/directory_access.h. */
export interface NativeDirectoryAccess {
  userId: string;
  foreignOwner?: NativeAccount;
  foreignWriters: NativeAccount[];
}

export interface DirectoryBinding {
  /** Windows only. */
  readDirectoryAccess(path: string): NativeDirectoryAccess | NativeFailure;
}
