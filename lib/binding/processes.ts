export type NativeRows = unknown;
export type ProcessBinding = object;
