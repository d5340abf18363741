import { rmSync } from 'node:fs';

export default function removeProduct() {
  rmSync(process.env.UNWIND_LAB_DIST, { recursive: true, force: true });
}
