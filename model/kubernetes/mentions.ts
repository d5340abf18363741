// Finds where an object names something in another namespace, so that it works for any operator.
import { CRD } from './kinds.ts';
import { field, MOST_DEPTH, type KubeObject } from './object.ts';

export interface Mention {
  namespace: string;
  /** Missing where only the namespace is named. */
  name?: string;
  kind?: string;
  /** Where it stands, such as `spec.parentRefs`. */
  path: string;
  /** It could as well be an image, a repository or a release, so its field must name the kind too. */
  vague?: boolean;
}

export interface Mentions {
  objects: Mention[];
  /** Every other text in its spec, among which may be the id of a cloud resource. */
  texts: { text: string; path: string }[];
}

const NAME = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const SERVICE_HOSTS = new RegExp(
  `(?<![-\\w])(${NAME})\\.(${NAME})\\.svc\\b|(?:^|//|@)(${NAME})\\.(${NAME})(?=$|[:/])`,
  'g',
);
const NAMESPACE_SLASH_NAME = new RegExp(`^(?:--([-\\w]+)=)?(${NAME})/([a-z0-9][-a-z0-9.]*)$`);
const NAMESPACE_FIELD = /^(.*?)[-_.]?namespace$/i;
const NAMESPACE_LIST = /namespaces$|namespaceSelector\.matchNames$/i;
/** These hold labels, or say what has happened. */
const SKIPPED = /^(labels|matchLabels|selector|status|ownerReferences)$/;
/** Longer texts are certificates, dashboards and scripts. */
const MOST_CHARACTERS = 2000;

const known = new WeakMap<KubeObject, Mentions>();

export function mentionsBy(object: KubeObject): Mentions {
  let found = known.get(object);
  if (!found) {
    known.set(object, (found = { objects: [], texts: [] }));
    // The rest of a definition is its schema.
    const body =
      object.type === CRD
        ? { spec: { conversion: field(object, 'spec.conversion') } }
        : object.body;
    walk({ ...body, annotations: object.annotations }, '', found);
  }
  return found;
}

function walk(value: unknown, path: string, found: Mentions, depth = 0, outerKind?: string): void {
  if (depth > MOST_DEPTH) return;
  if (typeof value === 'string') return readText(value, path, found);
  if (Array.isArray(value)) return value.forEach((item) => walk(item, path, found, depth + 1));
  if (typeof value !== 'object' || value === null) return;

  const fields = value as Record<string, unknown>;
  const text = (key: string) => (typeof fields[key] === 'string' ? fields[key] : undefined);
  for (const [key, inner] of Object.entries(fields)) {
    if (SKIPPED.test(key)) continue;
    const at = path ? `${path}.${key}` : key;
    const [, prefix] = NAMESPACE_FIELD.exec(key) ?? [];
    if (prefix === undefined || typeof inner !== 'string') {
      walk(inner, at, found, depth + 1, key === 'resourceRef' ? text('kind') : undefined);
      continue;
    }
    // `name` goes with `namespace`, and `secretName`, `secret-name` or `secret` with `secretNamespace`.
    const nameKeys = prefix
      ? [`${prefix}Name`, `${prefix}-name`, prefix]
      : ['name', ...Object.keys(fields).filter((other) => other.endsWith('Name'))];
    const nameKey = nameKeys.find(text);
    found.objects.push({
      namespace: inner,
      name: nameKey && text(nameKey),
      kind: text(prefix ? `${prefix}Kind` : 'kind') ?? outerKind,
      path: !nameKey ? at : nameKey === 'name' ? path : `${path}.${nameKey}`,
      // Such a pair of annotations mostly says where an object came from, as Helm's does.
      vague: !!nameKey && path === 'annotations',
    });
  }
}

function readText(text: string, path: string, found: Mentions): void {
  if (text.length > MOST_CHARACTERS) return;
  found.texts.push({ text, path });
  if (NAMESPACE_LIST.test(path)) found.objects.push({ namespace: text, path });
  const [, flag, namespace, name] = NAMESPACE_SLASH_NAME.exec(text) ?? [];
  if (namespace)
    found.objects.push({ namespace, name, path: flag ? `${path}.--${flag}` : path, vague: true });
  if (!text.includes('.')) return;
  for (const [, ...parts] of text.matchAll(SERVICE_HOSTS)) {
    const [service, home = ''] = parts.filter(Boolean);
    found.objects.push({ namespace: home, name: service, kind: 'Service', path });
  }
}
