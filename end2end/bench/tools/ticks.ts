// Lines that say when they were printed, so that a reader can tell its delay.

/** The pause is no multiple of a usual timer, so that lines do not fall in step with one. */
export const PRINT_TICK = 'echo "tick $EPOCHREALTIME;"; sleep 0.137';

/** Matches a tick. Its group is the time, in seconds since 1970. */
export const TICK = /tick (\d+\.\d+);/g;
