// Which of the config's values a hook must not show, and which it must not be given.
import type { Config } from '../config/config.ts';
import type { HookSettings } from '../config/hooks.ts';
import type { Variables } from '../input/variables.ts';
import { hasPlaceholder } from './placeholders.ts';

const CREDENTIAL_NAME = /(token|secret|passw(or)?d|passphrase|key|credentials?|authorization)$/i;
/** Masking a value such as `1` or `info` would garble the output, and hide nothing. */
const SHORTEST = { variable: 4, literal: 8 };

/** The credentials that the config gives Unwind itself. */
function ownCredentials({ hooks: _hooks, source: _source, ...config }: Config): string[] {
  const sinks = Object.values(config.notifications?.sinks ?? {});
  return [...credentialsIn(config), ...sinks.map(({ url }) => url)];
}

function credentialsIn(tree: object): string[] {
  return Object.entries(tree).flatMap(([key, value]: [string, unknown]) => {
    if (typeof value === 'string') return CREDENTIAL_NAME.test(key) ? [value] : [];
    return value && typeof value === 'object' ? credentialsIn(value) : [];
  });
}

/** The worker's environment, less Unwind's own settings and credentials. */
export function inheritedVariables(config: Config, variables: Variables): Variables {
  const own = new Set(ownCredentials(config).map((value) => value.trim()));
  return Object.fromEntries(
    Object.entries(variables).filter(
      ([name, value = '']) => !name.startsWith('UNWIND_') && !own.has(value.trim()),
    ),
  );
}

/** Everything to mask in any hook's output. `variables` is the worker's environment. */
export function secretsOf(config: Config, variables: Variables = {}): string[] {
  const expanded = config.source?.variables.map(({ value }) => value) ?? [];
  return [
    ...ownCredentials(config),
    ...[...expanded, ...credentialsIn(variables)].filter((it) => it.length >= SHORTEST.variable),
    ...config.hooks.flatMap(literalSecrets),
  ];
}

function literalSecrets({ env, http, command = [], job }: HookSettings): string[] {
  const url = http && URL.parse(http.url);
  const containers = job?.template.spec.containers ?? [];
  const named: [string, unknown][] = [
    ...Object.entries({ ...env, ...http?.headers }),
    ...(url?.searchParams ?? []),
    ...containers
      .flatMap((container) => container.env ?? [])
      .map(({ name, value }): [string, unknown] => [name, value]),
    ...command
      .map((argument) => /^([^=]+)=(.+)$/s.exec(argument) ?? [])
      .filter(([, flag = '']) => CREDENTIAL_NAME.test(flag))
      .map(([, flag = '', value]): [string, unknown] => [flag, value]),
  ];
  const values = named.flatMap(([name, value]) =>
    typeof value === 'string' &&
    !hasPlaceholder(value) &&
    (value.length >= SHORTEST.literal || CREDENTIAL_NAME.test(name))
      ? [value, value.replace(/^(Bearer|Basic|token) +/i, '')]
      : [],
  );
  const addresses = [http?.url, ...command, ...Object.values(env)];
  return [...values, ...addresses.flatMap(passwordIn)];
}

/** Of a URL such as `postgres://app:PASSWORD@db`. */
function passwordIn(text = ''): string[] {
  const url = URL.parse(text);
  if (!url?.username && !url?.password) return [];
  const login = loginOf(url);
  return [login, url.password ? login.slice(login.indexOf(':') + 1) : login.slice(0, -1)];
}

/** `user:password`, as Basic authentication sends it. */
function loginOf({ username, password }: URL): string {
  const decode = (part: string) =>
    new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`).get('part');
  return `${decode(username)}:${decode(password)}`;
}
