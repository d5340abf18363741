export { extend } from './extend.ts';
export { hold } from './hold.ts';
export { notify } from './notify.ts';
export { orphans } from './orphans.ts';
export { plan } from './plan.ts';
export { restore } from './restore.ts';
export { sweep } from './sweep.ts';
export { teardown } from './teardown.ts';
