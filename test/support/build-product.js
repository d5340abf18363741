import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';

// Lab tests run the built product, from a folder of their own so that `dist` is left alone.
export default function buildProduct() {
  const out = resolve(`.dist-${process.pid}`);
  execFileSync(process.execPath, ['--no-deprecation', 'infra/build.js', out], { stdio: 'inherit' });
  process.env.UNWIND_LAB_DIST = out;
}
