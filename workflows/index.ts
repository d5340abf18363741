export { hold } from './hold.ts';
export { plan } from './plan.ts';
export { restore } from './restore.ts';
export { teardown } from './teardown.ts';
