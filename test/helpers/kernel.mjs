import { release } from 'node:os';

const [major, minor] = release().split('.').map(Number);

export const isLinuxAtLeast = (wantedMajor, wantedMinor) =>
  major > wantedMajor || (major === wantedMajor && minor >= wantedMinor);
