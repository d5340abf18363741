// The object that a chart's hook would create.
import { z } from 'zod';
import { groupOf, ROLE, typeOf } from '../kubernetes/kinds.ts';
import type { Manifest } from '../kubernetes/object.ts';
import { KEEP_ANNOTATIONS } from '../operators/keep-settings.ts';
import type { ChartHook, HookEvent } from './record.ts';

export interface HookObject {
  /** Such as `Job.batch`. Empty when the manifest is not an object's. */
  type: string;
  kind: string;
  name: string;
  namespace: string;
  weight: number;
  deletePolicies: string[];
  /** As it would be created. It may hold secrets. */
  manifest: Manifest;
}

const Fields = z.looseObject({}).catch({});
const Texts = z.record(z.string(), z.unknown()).nullish();
const Written = z.looseObject({
  apiVersion: z.string().regex(/^([a-z0-9.-]{1,253}\/)?v\w{1,20}$/),
  kind: z.string().regex(/^\w{1,63}$/),
  metadata: z.object({
    name: z.string().max(253).nullish(),
    generateName: z.string().max(240).nullish(),
    namespace: z.string().max(63).nullish(),
    labels: Texts,
    annotations: Texts,
  }),
});

const KEEP_LABELS = /^unwind|^helm\.sh\/resource-policy$|toolkit\.fluxcd\.io\//i;
/** With less, a Job could go before its result has been read. */
const LEAST_TTL_S = 600;
/** A Job's name has at most 63 characters, so the API server cuts a `generateName` too. */
const MOST_PREFIX = 57;

/** In the order in which Helm runs them: by weight, then by name, then as the record lists them. */
export function hookObjects(hooks: ChartHook[], event: HookEvent, home: string): HookObject[] {
  const sorted = hooks
    .filter(({ events }) => events.includes(event))
    .sort((a, b) => a.weight - b.weight || Number(a.name > b.name) - Number(a.name < b.name))
    .map((hook) => toHookObject(hook, home));
  // Only an administrator, which Unwind need not be, may bind a Role before it exists.
  const withRole = (hook: HookObject) => {
    const { name } = Fields.parse(hook.manifest.roleRef);
    return [...sorted.filter((role) => role.type === ROLE && role.name === name), hook];
  };
  return [...new Set(sorted.flatMap(withRole))];
}

function toHookObject(hook: ChartHook, home: string): HookObject {
  const { weight, events } = hook;
  const deletePolicies =
    hook.deletePolicies.length > 0 ? hook.deletePolicies : ['before-hook-creation'];
  const { data } = Written.safeParse(hook.manifest);
  const prefix = data?.metadata.generateName?.slice(0, MOST_PREFIX);
  const name = data?.metadata.name || (prefix && `${prefix}unwind`);
  if (!data || !name) {
    const unknown = { type: '', kind: hook.kind || 'Helm', name: hook.name, namespace: home };
    return { ...unknown, weight, deletePolicies, manifest: { metadata: { name: hook.name } } };
  }
  const { apiVersion, kind, metadata, status: _status, ...body } = data;
  const namespace = metadata.namespace || home;
  const type = typeOf(kind, groupOf(apiVersion));
  const spec = body.spec as { ttlSecondsAfterFinished?: number } | null | undefined;
  if (type === 'Job.batch' && (spec?.ttlSecondsAfterFinished ?? Infinity) < LEAST_TTL_S)
    body.spec = { ...spec, ttlSecondsAfterFinished: LEAST_TTL_S };
  // It gets no owner, finalizer or keep setting, any of which would change the plan midway.
  const labels = without(KEEP_LABELS, metadata.labels);
  const annotations = {
    ...without(KEEP_ANNOTATIONS, metadata.annotations),
    'helm.sh/hook': events.join(),
  };
  const manifest = {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations },
    ...body,
  };
  return { type, kind, name, namespace, weight, deletePolicies, manifest };
}

function without(settings: RegExp, entries: z.infer<typeof Texts>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(entries ?? {})
      .filter(([key]) => key.startsWith('helm.sh/hook') || !settings.test(key))
      .map(([key, value]) => [key, value ?? ''] as const)
      .map(([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}

export function runsPods({ type }: { type: string }): boolean {
  return type === 'Job.batch' || type === 'Pod';
}

/** A Job's pod template, or the Pod itself. */
export function podOf({ type, manifest }: HookObject) {
  const pod = type === 'Pod' ? manifest : Fields.parse(Fields.parse(manifest.spec).template);
  return { metadata: Fields.parse(pod.metadata), spec: Fields.parse(pod.spec) };
}

export function serviceAccountOf(hook: HookObject): string {
  const { serviceAccountName, serviceAccount } = podOf(hook).spec;
  return z
    .string()
    .catch('')
    .parse(serviceAccountName || serviceAccount || 'default');
}

/** Every field at any depth. A record's depth is limited when it is decoded. */
export function* fieldsIn(value: unknown): Generator<[key: string, value: unknown]> {
  if (typeof value !== 'object' || value === null) return;
  for (const entry of Object.entries(value)) {
    yield entry;
    yield* fieldsIn(entry[1]);
  }
}
