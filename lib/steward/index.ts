export { type Entry, isHeld, readJournal, tellsEnd } from './journal.js';
export { launchSteward, type StewardTerms, type Waiting } from './launch.js';
export { randomName, type Steward, stewardIn } from './place.js';
export { replay } from './replay.js';
export { Ring, withRing } from './ring.js';
export { StewardTree } from './steward-tree.js';
export { isDoomed, keeperLives, stewardLives } from './story.js';
