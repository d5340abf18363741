// Loaded before the product, to put a lab folder where a pod has its ServiceAccount's files.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

for (const name of ['existsSync', 'readFileSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) =>
    real(
      typeof path === 'string' ? path.replace(MOUNT, process.env.LAB_POD_FOLDER) : path,
      ...rest,
    );
}
syncBuiltinESMExports();
