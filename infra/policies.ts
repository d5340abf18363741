// Writes the policies and roles under infra from the permissions that the providers declare.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { PROVIDERS } from '../activities/providers/index.ts';
import { permissionsOf } from '../activities/providers/lookup.ts';

for (const provider of PROVIDERS) {
  for (const [path, policy] of Object.entries(
    provider.policyFiles?.(permissionsOf(provider)) ?? {},
  )) {
    const file = join(import.meta.dirname, '..', path);
    const options = { ...(await resolveConfig(file)), filepath: file };
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, await format(JSON.stringify(policy, undefined, 2), options));
    console.log(path);
  }
}
