// A record is base64 of gzipped JSON. The tenant wrote it, so its size is bounded at every layer,
// and no message quotes it.
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { z } from 'zod';
import type { ListedObject, RecordReading, ReleaseName } from '../../model/helm/record.ts';
import { groupOf, typeOf } from '../../model/kubernetes/kinds.ts';
import { shorten } from '../../model/text.ts';
import { isTooComplex, MOST_DEPTH, yamlParser } from './bounded-parsing.ts';

const MIB = 1024 * 1024;
const MOST_RECORD_MIB = 32;
const MOST_MANIFEST_CHARS = 2 * MIB;
const MOST_HOOK_CHARS = MIB;
const MOST_HOOKS = 100;
const MOST_HOOK_TOKENS = 50_000;
const MOST_MANIFEST_TOKENS = 200_000;
const HEAD_KEYS = /^(apiVersion|kind|metadata|items):/;
const DELETE_EVENTS = new Set(['pre-delete', 'post-delete']);
const EVENT = /^((pre|post)-(install|upgrade|rollback|delete)|test)$/;
const DELETE_POLICIES = ['before-hook-creation', 'hook-succeeded', 'hook-failed'];

const label = z.string().transform((text) => shorten(text, 253));
const words = z.array(z.string()).nullish();
const Stored = z.object({
  name: z.string(),
  namespace: z.string().nullish(),
  info: z.object({ status: label.nullish() }).nullish(),
  chart: z
    .object({ metadata: z.object({ name: label.nullish(), version: label.nullish() }).nullish() })
    .nullish(),
  manifest: z.string().nullish(),
  hooks: z
    .array(
      z.object({
        kind: label.default(''),
        name: label.default(''),
        manifest: z.string().default(''),
        weight: z.number().default(0),
        events: words,
        delete_policies: words,
      }),
    )
    .nullish(),
});

const Listed = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({ name: z.string(), namespace: z.string().nullish() }),
});
const List = z.object({ items: z.array(z.unknown()) });

/** `expected` is the release that the record's labels and namespace name. */
export async function decodeRecord(encoded: string, expected: ReleaseName): Promise<RecordReading> {
  let stored;
  try {
    const json = await inflate(Buffer.from(encoded, 'base64'));
    if (isTooComplex(json))
      return {
        unreadable: `it has more than a million values, or nests deeper than ${MOST_DEPTH} levels.`,
      };
    stored = Stored.parse(JSON.parse(String(json)));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE'
      ? { unreadable: `it unpacks to more than ${MOST_RECORD_MIB} MiB.` }
      : { unreadable: 'it does not hold a release.' };
  }
  const { name, namespace, info, chart } = stored;
  // Its hooks would clean up after the release that it was copied from.
  if (name !== expected.name || (namespace && namespace !== expected.namespace))
    return { unreadable: 'it describes another release, and may be a copy.' };

  const hooks = (stored.hooks ?? []).filter(({ events }) =>
    events?.some((event) => DELETE_EVENTS.has(event)),
  );
  const hookChars = hooks.reduce((sum, hook) => sum + hook.manifest.length, 0);
  if (hooks.length > MOST_HOOKS || hookChars > MOST_HOOK_CHARS)
    return {
      unreadable: `it has more than ${MOST_HOOKS} delete hooks, or more than 1 MiB of them.`,
    };

  // A copy, since a slice would keep the whole manifest in memory.
  const documents = structuredClone(headsOf(stored.manifest ?? ''));
  const parseHook = yamlParser(MOST_HOOK_TOKENS);
  const parseHead = yamlParser(MOST_MANIFEST_TOKENS);
  let objects: ListedObject[] | undefined;
  return {
    chart: [chart?.metadata?.name, chart?.metadata?.version].filter(Boolean).join('-') || undefined,
    status: info?.status ?? undefined,
    hooks: hooks.map((hook) => ({
      kind: hook.kind,
      name: hook.name,
      weight: hook.weight,
      events: [...new Set(hook.events)].filter((event) => EVENT.test(event)),
      deletePolicies: DELETE_POLICIES.filter((policy) => hook.delete_policies?.includes(policy)),
      manifest: parseHook(hook.manifest),
    })),
    size: documents.reduce((sum, text) => sum + text.length, hookChars),
    objects: () => (objects ??= documents.flatMap((text) => listedIn(parseHead(text)))),
  };
}

/** Helm reads a record that was never compressed, too. */
async function inflate(bytes: Buffer): Promise<Buffer> {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const limit = { maxOutputLength: MOST_RECORD_MIB * MIB };
  return isGzip ? promisify(gunzip)(bytes, limit) : bytes;
}

/** Each document's apiVersion, kind and metadata, without the bulk and the secrets that follow. */
function headsOf(manifest: string): string[] {
  let left = MOST_MANIFEST_CHARS;
  return manifest
    .split(/^---.*$/m, 20_000)
    .map((text) => text.split(/^(?=\w+:)/m, 50))
    .map((keys) => keys.filter((key, index) => index === 0 || HEAD_KEYS.test(key)).join(''))
    .filter((text) => (left -= text.length) >= 0);
}

function listedIn(document: unknown): ListedObject[] {
  return [document, ...(List.safeParse(document).data?.items ?? [])].flatMap((item) => {
    const { data } = Listed.safeParse(item);
    if (!data) return [];
    const { name, namespace } = data.metadata;
    return {
      type: typeOf(data.kind, groupOf(data.apiVersion)),
      name,
      namespace: namespace ?? undefined,
    };
  });
}
