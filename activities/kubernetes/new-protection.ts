// A namespace's DELETE takes no precondition on its contents, and cannot be taken back.
import type { Inventory } from '../../model/kubernetes/inventory.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { keepSettingInMetadata } from '../../model/planning/evidence/keep-settings.ts';
import { hasProtection } from '../../model/protection.ts';
import type { KubeApi } from './api.ts';
import { list } from './read.ts';

function protectionOf(object: KubeObject): string | undefined {
  const isProtected = hasProtection('protect', object.labels, object.annotations);
  return isProtected ? 'unwind/protect' : keepSettingInMetadata(object);
}

/** The protection label or keep annotation that the object has gained since it was listed. */
export function newProtection(now: KubeObject, listed: KubeObject | undefined): string | undefined {
  const protection = protectionOf(now);
  return protection === (listed && protectionOf(listed)) ? undefined : protection;
}

/** Lists the kinds that a namespace held once more, as planning and the snapshot take time. */
export async function hasNewProtection(
  api: KubeApi,
  contents: KubeObject[],
  inventory: Inventory,
): Promise<boolean> {
  const samples = new Map(contents.map((object) => [object.type, object]));
  const lists = await Promise.all(
    [...samples.values()].map((sample) => list(api, sample, { namespace: sample.namespace })),
  );
  return lists.flat().some((object) => newProtection(object, inventory.get(object.uid)));
}
