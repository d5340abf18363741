// A failed hook's log is shown to people and kept in Temporal's history, and it may print what it was given.
import { messageOf } from '../../model/errors.ts';
import { fieldsIn, podOf, type HookObject } from '../../model/helm/hook-object.ts';
import { HookFailure } from '../../model/hooks/hook.ts';
import { mask } from '../../model/hooks/masking.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { objectPath } from '../kubernetes/paths.ts';

const MOST_SECRETS = 20;
/** Masking a shorter value, such as a port or `true`, would hide the cause. */
const LEAST_LENGTH = 6;
const SECRET_VARIABLE = /pass|secret|token|key|credential/i;

/** The failure, with the values of the pod's Secrets masked. If they cannot be read, it has no output. */
export async function withoutSecrets(api: KubeApi, hook: HookObject, error: unknown) {
  const { namespace } = hook;
  const fields = [...fieldsIn(podOf(hook).spec)];
  const records = fields.map(
    ([key, value]) => [key, Object(value)] as [string, Record<string, unknown>],
  );
  const names = records
    .flatMap(([key, { name, secretName }]) =>
      /^secret(Ref|KeyRef)?$/.test(key) ? [name ?? secretName] : [],
    )
    .filter((name) => typeof name === 'string');
  const literals = records
    .flatMap(([, { name, value }]) =>
      typeof name === 'string' && SECRET_VARIABLE.test(name) ? [value] : [],
    )
    .filter((value) => typeof value === 'string');

  const valuesOf = (name: string) =>
    api
      .call<{ data?: Record<string, string> }>(
        objectPath({ apiVersion: 'v1', plural: 'secrets', namespace, name }),
      )
      .then(({ data = {} }) =>
        Object.values(data).map((value) => String(Buffer.from(value, 'base64'))),
      )
      .catch((cause: unknown) => (hasStatus(cause, 404) ? [] : undefined));
  const distinct = [...new Set(names)];
  const stored = await Promise.all(distinct.slice(0, MOST_SECRETS).map(valuesOf));
  const knowsAll = distinct.length <= MOST_SECRETS && stored.every(Boolean);
  const secrets = [...literals, ...stored.flatMap((values) => values ?? [])].filter(
    ({ length }) => length >= LEAST_LENGTH,
  );
  const output = knowsAll && error instanceof HookFailure ? error.output : undefined;
  return new HookFailure(mask(messageOf(error), secrets), output && mask(output, secrets));
}
