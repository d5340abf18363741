// Settings that make a healthy controller leave an object alone, and so its finalizer in place.
import type { Inventory } from '../kubernetes/inventory.ts';
import { isCustom, resourceName } from '../kubernetes/kinds.ts';
import { field, listAt, textAt, type KubeObject } from '../kubernetes/object.ts';

/** A setting that is switched on, and how to switch it off. */
interface Setting {
  /** Reads after "has": `the annotation crossplane.io/paused`. */
  text: string;
  /** kubectl's verb, and what follows the object's name. */
  resume: [verb: string, ...args: string[]];
}

export interface Pause extends Setting {
  /** The object that has the setting: the paused one itself, or a parent. */
  on: KubeObject;
  /** Whether the operator's source shows that it stops a deletion. Otherwise it only may. */
  certain: boolean;
}

interface PauseRule {
  /** Where the setting is, if not on the object itself. */
  parent?: (object: KubeObject, inventory: Inventory) => KubeObject | undefined;
  setting: (object: KubeObject) => Setting | undefined;
  uncertain?: boolean;
}

const annotation =
  (key: string, isOn: RegExp) =>
  ({ annotations }: KubeObject): Setting | undefined =>
    Object.hasOwn(annotations, key) && isOn.test(annotations[key] ?? '')
      ? { text: `the annotation ${key}`, resume: ['annotate', `${key}-`] }
      : undefined;

const spec =
  (name: string, paused: unknown, resumed: unknown, group?: RegExp) =>
  (object: KubeObject): Setting | undefined =>
    JSON.stringify(field(object, `spec.${name}`)) === JSON.stringify(paused) &&
    (group?.test(object.group) ?? true)
      ? {
          text: `spec.${name}: ${JSON.stringify(paused)}`,
          resume: ['patch', '--type=merge', '-p', JSON.stringify({ spec: { [name]: resumed } })],
        }
      : undefined;

const CAPI_CLUSTER = 'Cluster.cluster.x-k8s.io';

function clusterApiCluster(object: KubeObject, inventory: Inventory): KubeObject | undefined {
  if (object.type === CAPI_CLUSTER) return object;
  const name = textAt(object, 'spec.clusterName') ?? object.labels['cluster.x-k8s.io/cluster-name'];
  return (
    inventory.ancestorsOf(object).find(({ type }) => type === CAPI_CLUSTER) ??
    inventory.find(CAPI_CLUSTER, object.namespace, name ?? '')
  );
}

/** A namespace's context decides where it says anything, and the cluster's object otherwise. */
function configConnector(object: KubeObject, inventory: Inventory): KubeObject | undefined {
  if (!object.finalizers.includes('cnrm.cloud.google.com/finalizer')) return undefined;
  const context = inventory
    .ofType('ConfigConnectorContext.core.cnrm.cloud.google.com')
    .find(({ namespace }) => namespace === object.namespace);
  return context && (!context.body || textAt(context, 'spec.actuationMode'))
    ? context
    : inventory.ofType('ConfigConnector.core.cnrm.cloud.google.com')[0];
}

function postgresCluster(object: KubeObject, inventory: Inventory): KubeObject | undefined {
  const name = object.group === 'postgresql.cnpg.io' && textAt(object, 'spec.cluster.name');
  return inventory.find('Cluster.postgresql.cnpg.io', object.namespace, name || '');
}

function argoConfirmation(object: KubeObject): Setting | undefined {
  const key = 'argocd.argoproj.io/deletion-approved';
  const resources = listAt<{ requiresDeletionConfirmation?: boolean }>(object, 'status.resources');
  const { deletedAt, annotations } = object;
  if (!deletedAt || !resources.some((each) => each.requiresDeletionConfirmation)) return undefined;
  if (Date.parse(annotations[key] ?? '') >= Date.parse(deletedAt)) return undefined;
  return {
    text: 'resources whose deletion must be confirmed (Delete=confirm or Prune=confirm)',
    resume: ['annotate', '--overwrite', `${key}=${deletedAt}`],
  };
}

const RULES: PauseRule[] = [
  // Cluster API takes any value, even "false", for a pause.
  { setting: annotation('cluster.x-k8s.io/paused', /^/) },
  { parent: clusterApiCluster, setting: spec('paused', true, false) },
  { setting: annotation('crossplane.io/paused', /^true$/) },
  { setting: spec('managementPolicies', [], ['*']) },
  { parent: configConnector, setting: spec('actuationMode', 'Paused', 'Reconciling') },
  { setting: annotation('argocd.argoproj.io/skip-reconcile', /^(1|t|T|true|True|TRUE)$/) },
  { setting: argoConfirmation },
  { setting: spec('suspend', true, false, /^infra\.contrib\.fluxcd\.io$/) },
  // The primary's pod finalizes a Database, and hibernation stops it.
  { parent: postgresCluster, setting: annotation('cnpg.io/hibernation', /^on$/), uncertain: true },
];

/** These only look like pauses: the controller goes on, and keeps what it manages. */
const KEEP_SETTINGS = /(toolkit\.fluxcd\.io|serviceoperator\.azure\.com)(\/|$)/;
const PAUSE_WORDS = /paus(e|ing)|suspend|hibernat|frozen|freeze|(skip|disable|stop|no)-?reconcil/i;
const ON = /^(true|yes|on|enabled|1|)$/i;
const OFF = /^(false|no|off|disabled?|skip|paused?|suspend(ed)?)$/i;

/** For operators that no rule knows: whatever is named like a pause, and is switched on. */
function likelySettings(object: KubeObject): Setting[] {
  const inMetadata = (noun: string, verb: string, entries: Record<string, string>) =>
    Object.entries(entries)
      .filter(([key, value]) => {
        const name = key.slice(key.indexOf('/') + 1);
        if (KEEP_SETTINGS.test(key)) return false;
        return PAUSE_WORDS.test(name) ? ON.test(value) : /reconcil/i.test(name) && OFF.test(value);
      })
      .map(([key]): Setting => ({ text: `the ${noun} ${key}`, resume: [verb, `${key}-`] }));
  const fields =
    isCustom(object) && !KEEP_SETTINGS.test(object.group)
      ? Object.keys(field<object>(object, 'spec') ?? {})
      : [];
  return [
    ...inMetadata('annotation', 'annotate', object.annotations),
    ...inMetadata('label', 'label', object.labels),
    ...fields
      .filter((name) => /^\w{1,63}$/.test(name) && PAUSE_WORDS.test(name))
      .flatMap((name) => spec(name, true, false)(object) ?? []),
    ...[spec('managementState', 'Unmanaged', 'Managed')(object) ?? []].flat(),
  ];
}

/** The objects whose settings could pause this one. Their bodies are needed. */
export function pauseParentsOf(object: KubeObject, inventory: Inventory): KubeObject[] {
  const owners = object.deletedAt ? inventory.ancestorsOf(object).filter(isCustom) : [];
  return [...RULES.flatMap(({ parent }) => parent?.(object, inventory) ?? []), ...owners];
}

/** The pauses that are certain. Failing those, the ones that are possible. */
export function pausesOf(object: KubeObject, inventory: Inventory): Pause[] {
  const known = RULES.flatMap(({ parent, setting, uncertain }): Pause[] => {
    const on = parent ? parent(object, inventory) : object;
    const found = on && setting(on);
    return found ? [{ ...found, on, certain: !uncertain }] : [];
  });
  if (known.length > 0) return known;
  return [object, ...inventory.ancestorsOf(object)].flatMap((on) =>
    likelySettings(on).map((setting) => ({ ...setting, on, certain: false })),
  );
}

export function resumeCommand({ on, resume: [verb, ...args] }: Pause): string {
  const type = resourceName(on);
  const namespace = on.namespace ? ['-n', on.namespace] : [];
  return ['kubectl', verb, `${type}/${on.name}`, ...namespace, ...args]
    .map((word) => (/^[\w=:./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ');
}
