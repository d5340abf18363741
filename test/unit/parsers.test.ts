// Seeded properties of the small parsers. Larger ones have theirs beside their other tests.
import * as fc from 'fast-check';
import { stringify } from 'yaml';
import { resolveContext } from '../../activities/kubernetes/kubeconfig.ts';
import { parseArn } from '../../activities/providers/aws/arn.ts';
import { hostName, txtValue } from '../../activities/providers/dns-text.ts';
import { proxyFor } from '../../activities/proxy.ts';
import { BadInput } from '../../model/errors.ts';
import { parseRecordName } from '../../model/helm/record.ts';
import { fillIn, fillInValues } from '../../model/hooks/placeholders.ts';
import { mentionsBy } from '../../model/kubernetes/mentions.ts';
import { periodOf, TimeOrAge } from '../../model/period.ts';

const holds = (...args) => fc.assert(fc.property(...args), { seed: 16, numRuns: 300 });
const label = fc.stringMatching(/^[a-z]([a-z0-9-]{0,8}[a-z0-9])?$/);
const joined = (pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((all) => all.join(''));

/** Any other error is a crash, and fails the test. */
function orRefusal(parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof BadInput) return error;
    throw error;
  }
}

describe('a kubeconfig', () => {
  const resolve = (text, name?) => resolveContext([{ path: '/kube/config', text }], name);

  test("gives a context its own server and token, and never another's", async () => {
    const names = fc.uniqueArray(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 4 });
    await holds(names, fc.constantFrom(stringify, JSON.stringify), (all, write) => {
      const text = write({
        contexts: all.map((name) => ({ name, context: { cluster: name, user: name } })),
        clusters: all.map((name, at) => ({ name, cluster: { server: `https://c${at}.test` } })),
        users: all.map((name, at) => ({ name, user: { token: `t${at}` } })).toReversed(),
      });
      for (const [at, name] of all.entries()) {
        const { cluster, user } = resolve(text, name);
        expect([cluster.server, user.token]).toEqual([`https://c${at}.test`, `t${at}`]);
      }
    });
  });

  test('that is broken is refused as bad input, and its token is not quoted', async () => {
    const whole = stringify({
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      clusters: [{ name: 'a', cluster: { server: 'https://a.test' } }],
      users: [{ name: 'a', user: { token: 'SECRET' } }],
    });
    const slip = fc.constantFrom('*b ', '&a ', '<<: 1\n', '[', '"', '\t', '\n', ': ', '- ', '*');
    let refused = 0;
    await holds(fc.nat(whole.length), slip, fc.boolean(), (place, text, atValue) => {
      const at = atValue ? whole.indexOf(' ', place) + 1 : place;
      const outcome = orRefusal(() => resolve(whole.slice(0, at) + text + whole.slice(at), 'a'));
      if (!(outcome instanceof BadInput)) return;
      refused++;
      expect(outcome.message).not.toContain('SECRET');
    });
    expect(refused).toBeGreaterThan(100);
  });

  test('that is nested without end is refused before it is parsed', () => {
    expect(() => resolve('['.repeat(200_000))).toThrow('line 1: is nested too deeply');
  });
});

test('a TXT value is the same however it is split and escaped', async () => {
  const piece = fc.array(
    fc.tuple(fc.constantFrom('a', '=', ',', ' ', '\\', '"', '1'), fc.boolean()),
  );
  await holds(fc.array(piece, { minLength: 1 }), (pieces) => {
    const spell = ([it, numeric]) =>
      numeric ? `\\${`${it.charCodeAt(0)}`.padStart(3, '0')}` : it.replace(/["\\]/, '\\$&');
    const value = pieces.flat().reduce((all, [it]) => all + it, '');
    fc.pre(!/^".*"$/.test(value));
    expect(txtValue(pieces.map((it) => `"${it.map(spell).join('')}"`).join(' '))).toBe(value);
  });
});

test('a host name is the same in any case, with or without its final dot or Punycode', async () => {
  const labels = fc.array(fc.oneof(label, fc.constantFrom('*', '_sip', 'bücher', '例え')), {
    minLength: 1,
  });
  await holds(labels, (all) => {
    const name = hostName(all.join('.'));
    expect(name).toMatch(/^[\w*.-]+$/);
    expect(name.split('.')).toHaveLength(all.length);
    expect([hostName(`${all.join('.').toUpperCase()}.`), hostName(name)]).toEqual([name, name]);
  });
});

test('an ARN gives back its type and its whole id', async () => {
  const id = fc.stringMatching(/^[\w:/.-]{1,30}$/);
  await holds(label, label, fc.constantFrom(':', '/'), id, (service, type, mark, given) => {
    const arn = `arn:aws:${service}:us-east-1:123456789012:${type}${mark}${given}`;
    expect(parseArn(arn)).toMatchObject({
      region: 'us-east-1',
      type: `${service}:${type}`,
      id: given,
    });
  });
});

describe('NO_PROXY', () => {
  const isExempt = (host, NO_PROXY) =>
    !proxyFor(`https://${host}`, { HTTPS_PROXY: 'http://proxy.test', NO_PROXY });

  test('exempts exactly the addresses in a range', async () => {
    const address = (n) => [10, n >> 16, (n >> 8) & 255, n & 255].join('.');
    await holds(fc.nat(2 ** 24 - 1), fc.nat(23), fc.nat(24), (network, flipped, free) => {
      const range = `${address(network)}/${32 - free}`;
      expect(isExempt(address(network ^ (1 << flipped)), range)).toBe(flipped < free);
    });
  });

  test('exempts a domain and its subdomains, and no name that only ends alike', async () => {
    const junk = joined([',', '[', ']', ':', '/', '::1', '10.0.0.0', '99', ' ', '%', '.']);
    await holds(label, label, junk, (domain, sub, others) => {
      const hosts = [domain, `${sub}.${domain}`, `${sub}${domain}`].map((it) => `${it}.test`);
      expect(hosts.map((host) => isExempt(host, `${others},${domain}.test`))).toEqual([
        true,
        true,
        false,
      ]);
    });
  });
});

test('a period that is accepted has a start in the past, and an end after it', async () => {
  const NOW = Date.parse('2026-12-15T10:00:00Z');
  const time = fc.date({
    min: new Date('0001-01-01'),
    max: new Date('2028-01-01'),
    noInvalidDate: true,
  });
  const bound = fc
    .oneof(
      time.map((it) => it.toISOString()),
      time.map((it) => it.toISOString().slice(0, 10)),
      fc.stringMatching(/^(\d{1,3}(\.\d)?(w|d|h|m|s|ms)){1,3}$/),
      fc.stringMatching(/^202\d-[01]\d-[0-3]\d$/),
    )
    .filter((text) => TimeOrAge.safeParse(text).success);
  let accepted = 0;
  await holds(bound, fc.option(bound, { nil: undefined }), (since, until) => {
    const period = orRefusal(() => periodOf({ since, until }, NOW));
    if (period instanceof BadInput) return;
    accepted++;
    expect([period.since >= 0, period.since < period.until, period.until <= NOW + 1]).toEqual([
      true,
      true,
      true,
    ]);
  });
  expect(accepted).toBeGreaterThan(100);
});

test("a hook's placeholders are filled in once, and change no structure", async () => {
  const text = joined(['{{name}}', '{{ cluster }}', '{{', '}}', '$&', '"', '\\', 'x']);
  await holds(text, text, (name, cluster) => {
    const values = { name, cluster };
    expect(fillIn('{{name}} {{ .Go }} {{ cluster }}', values)).toBe(`${name} {{ .Go }} ${cluster}`);
    expect(fillInValues({ '{{name}}': ['{{name}}', 1] }, values)).toEqual({
      '{{name}}': [name, 1],
    });
  });
});

test("a Helm record's name gives back its release, even one that looks like a revision", async () => {
  const release = fc.array(fc.oneof(label, fc.constant('v2')), { minLength: 1, maxLength: 4 });
  await holds(release, fc.nat(), (parts, revision) => {
    const name = parts.join('.');
    const record = {
      kind: 'Secret',
      namespace: 'pr-1',
      name: `sh.helm.release.v1.${name}.v${revision}`,
    };
    expect(parseRecordName(record)).toEqual({ namespace: 'pr-1', name, revision });
  });
});

test("a Service's address is found at any depth, whatever else an object holds", async () => {
  const nesting = fc.array(fc.boolean(), { maxLength: 8 });
  await holds(label, label, nesting, fc.jsonValue(), (name, namespace, isList, other) => {
    const url = `https://${name}.${namespace}.svc.cluster.local:8443/path`;
    const target = isList.reduce((inner, list) => (list ? [inner] : { to: inner }), url);
    expect(
      mentionsBy({ body: { spec: { other, target } }, annotations: {} }).objects,
    ).toContainEqual(expect.objectContaining({ kind: 'Service', namespace, name }));
  });
});
