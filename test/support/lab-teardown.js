import { rmSync } from 'node:fs';

export default async function tearDownLab() {
  await Promise.all(globalThis.labMotos.map((moto) => moto.stop()));
  rmSync(process.env.UNWIND_LAB_DIST, { recursive: true, force: true });
}
