/** The settings of the nightly cleanup. */
export const janitorSettings = {};
