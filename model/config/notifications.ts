/** Where to announce what happens. */
export const notificationSettings = {};
