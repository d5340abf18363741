// Diagnoses every Terminating namespace from one listing of each kind.
import { Refused } from '../../model/errors.ts';
import { oneProbePerWebhook } from '../../model/execution/probes.ts';
import { noteWebhookErrors } from '../../model/explanation.ts';
import { CRD, isCustom, LEASE, RBAC_TYPES, type ApiKind } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { isOfType } from '../../model/operators/field-paths.ts';
import { RECORD_TYPES } from '../../model/operators/observers.ts';
import { Environment, type Policy } from '../../model/planning/environment.ts';
import { isAlwaysReadInFull } from '../../model/planning/listings.ts';
import { resolveScope } from '../../model/planning/scope.ts';
import { Spec } from '../../model/spec.ts';
import { diagnoseNamespaces } from '../../model/stuck/causes.ts';
import type { StuckInCluster } from '../../model/stuck/report.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { Reader } from '../kubernetes/reader.ts';
import { readWarnings } from '../kubernetes/warning-events.ts';
import { sendProbes } from '../kubernetes/write-probes.ts';

/** No second listing may fetch a body that turns out to matter, so this errs on the full side. */
function needsBodies(kind: ApiKind): boolean {
  if (isCustom(kind)) return !isOfType(kind, RECORD_TYPES);
  return isAlwaysReadInFull(kind) || [...RBAC_TYPES, LEASE].includes(kind.type);
}

export async function listStuck(api: KubeApi, policy: Policy): Promise<StuckInCluster> {
  const reader = await Reader.open(api);
  const { inventory } = reader;
  const ofType = (wanted: string) => inventory.kinds.filter(({ type }) => type === wanted);
  if (!(await reader.read(ofType('Namespace'), true, () => ({ full: true }))))
    throw new Refused('Unwind is not allowed to list namespaces.');
  const terminating = inventory.ofType('Namespace').filter(({ deletedAt }) => deletedAt);
  if (terminating.length === 0) return { namespaces: [], notChecked: [] };

  const names = new Set(terminating.map(({ name }) => name));
  const matters = ({ body, namespace }: KubeObject) => !!body || !namespace || names.has(namespace);
  const others = inventory.kinds.filter(({ type }) => type !== 'Namespace' && type !== CRD);
  await Promise.all([
    ...others.map((kind) =>
      reader.read([kind], kind.namespaced, () => ({ full: needsBodies(kind) }), matters),
    ),
    readWarnings(reader),
  ]);
  // Definitions are large, and their bodies only name a conversion webhook.
  const full = inventory.gaps.some(({ cause }) => cause === 'conversion');
  await reader.read(ofType(CRD), false, () => ({ full }));
  inventory.now = api.now;

  const spec = {
    ...Spec.parse({ name: 'stuck', cluster: 'local', finalizerTimeout: '1s' }),
    namespaces: [...names],
    terminating: terminating.map(({ uid }) => uid),
  };
  const env = new Environment(spec, resolveScope(spec, inventory), inventory, policy);
  const forbidden = await sendProbes(api, inventory, oneProbePerWebhook(env));
  noteWebhookErrors(env);
  const found = diagnoseNamespaces(env);
  if (forbidden)
    found.notChecked.push(
      'Whether webhooks answer, because these credentials may not send dry runs.',
    );
  return found;
}
