import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { startMoto } from '../../infra/lab/moto.ts';

export default async function setUpLab({ maxWorkers }) {
  // Lab tests run the built product, from a folder of their own so that `dist` is left alone.
  const out = resolve(`.dist-${process.pid}`);
  process.env.UNWIND_LAB_DIST = out;
  const build = promisify(execFile)(process.execPath, ['--no-deprecation', 'infra/build.js', out]);
  const [motos] = await Promise.all([
    Promise.all(Array.from({ length: maxWorkers }, () => startMoto())),
    build,
  ]);
  for (const [index, { endpoint }] of motos.entries())
    process.env[`UNWIND_LAB_MOTO_${index + 1}`] = endpoint;
  globalThis.labMotos = motos;
}
