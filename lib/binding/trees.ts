export type TreeBinding = object;
