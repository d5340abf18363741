import { inDependencyOrder } from '../graph.ts';
import type { ExactJson, JsonObject } from '../json.ts';
import { listAt, objectAt, requireVersion } from '../shape.ts';
import type { Entry, Rewritten, State } from '../state.ts';
import { otherFaults, requireSound, type Sha256 } from './integrity.ts';
import { linkResources } from './link.ts';
import { keptPending, pendingWarning, readPending } from './pending.ts';
import { repairLinks } from './repair.ts';
import { partsOf, readResource } from './resource.ts';

const CHECKPOINT_WARNING =
  'The input is an on-disk checkpoint. The result is an export, which is what Pulumi imports.';

export function readPulumi(top: JsonObject, json: ExactJson, sha256: Sha256): State {
  requireVersion(top.version, 'Pulumi state', [3, 4]);
  const { checkpoint, ...rest } = top;
  const isExport = 'deployment' in top;
  const deployment = isExport
    ? objectAt(top.deployment, 'deployment')
    : objectAt(objectAt(checkpoint, 'checkpoint').latest ?? {}, 'checkpoint.latest');
  const inFileOrder = listAt(deployment.resources, 'resources').map((value, index) =>
    readResource(value, `resources[${index}]`),
  );
  const pending = readPending(deployment);
  const absentProviders = linkResources(inFileOrder);
  const byEntry = new Map(inFileOrder.map((resource) => [resource.entry, resource]));
  const entries = inDependencyOrder([...absentProviders, ...byEntry.keys()]);
  const resources = entries.flatMap((entry) => byEntry.get(entry) ?? []);

  function without(removed: ReadonlySet<Entry>): Rewritten {
    const { kept, rewritten, repaired } = repairLinks(resources, removed);
    requireSound(kept);
    const result: JsonObject = { ...deployment, resources: rewritten };
    if (pending.length > 0) result.pending_operations = keptPending(pending, resources, kept);
    return {
      text: json.print({ ...(isExport ? top : rest), deployment: result }),
      repaired,
      warnings: [
        ...(isExport ? [] : [CHECKPOINT_WARNING]),
        ...pending.map(pendingWarning),
        ...otherFaults(deployment, kept, sha256),
      ],
    };
  }

  return {
    format: 'pulumi',
    entries,
    without,
    namesOf(entry) {
      const { type, name } = partsOf(entry.address);
      const id = entry.role === 'provider' ? byEntry.get(entry)?.id : undefined;
      return { full: id ? [`${entry.address}::${id}`] : [], short: [name, `${type}::${name}`] };
    },
    loadCommands(file) {
      const stack = entries[0] ? ['--stack', partsOf(entries[0].address).stack] : [];
      return [['pulumi', 'stack', 'import', '--file', file, ...stack]];
    },
  };
}
