// Times, in milliseconds, that keep a test from racing the clock.

/** A limit that must not fire. No test outlasts it. */
export const FOREVER = 600_000;

/** A limit that must fire, but only once the command is ready. Such tests wait side by side. */
export const ONCE_READY = 10_000;

/** For PROCGUARD_START_LIMITS: however short a deadline is, the start is not given up for it. */
export const PATIENT_STARTS = '30000,30000';
