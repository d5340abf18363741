import * as fc from 'fast-check';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import { decisions, service } from '../../support/azure-scope.ts';
import { azureWorld } from '../../support/azure-world.ts';

const [web, neighbour] = [service('pr-1'), service('pr-12')];
const ALL_THREE = ['delete LoadBalancerFrontend', 'delete LoadBalancerRules', 'delete PublicIP'];
const MANAGED = { 'k8s-azure-service': 'pr-1/web', 'k8s-azure-cluster-name': 'kubernetes' };
const ipIn = (findings: CloudFinding[]) =>
  findings.find(({ resource }) => resource.kind === 'PublicIP');

test('a Service that went before planning is found through its IP', () => {
  const { aks, decide } = azureWorld();
  const { address } = aks.service(web);
  aks.service(neighbour);
  const findings = decide({ exposures: [neighbour] });
  expect(decisions(findings)).toEqual(ALL_THREE);
  for (const { owners } of findings) {
    expect(owners).toEqual([{ kind: 'Service', namespace: 'pr-1', name: 'web' }]);
  }
  expect(ipIn(findings)?.addresses).toContain(address);
  expect(findings.map(({ resource }) => resource.cloudId)).not.toContain(aks.balancer);
});

test.each<[string | undefined, Record<string, string>]>([
  ['delete', MANAGED],
  ['delete', { 'K8S-Azure-Service': ' PR-1/web , pr-1/api,', 'k8s-azure-cluster-name': 'preview' }],
  ['delete', { service: 'pr-1/web', 'kubernetes-cluster-name': 'kubernetes' }],
  ['keep', { ...MANAGED, 'k8s-azure-service': 'pr-1/web,pr-12/web' }],
  ['keep', { ...MANAGED, 'unwind-retain': 'true' }],
  ['refuse', { ...MANAGED, 'unwind-protect': 'true' }],
  [undefined, {}],
  [undefined, { service: 'pr-1/web' }],
  [undefined, { ...MANAGED, 'k8s-azure-service': '' }],
  [undefined, { ...MANAGED, 'k8s-azure-service': 'pr-12/web' }],
  [undefined, { ...MANAGED, 'k8s-azure-service': 'pr-1/web,nonsense' }],
  [undefined, { ...MANAGED, 'k8s-azure-cluster-name': 'another' }],
])('an IP gets %s for %j', (decision, tags) => {
  const { seed, aks, decide } = azureWorld();
  seed.publicIp(aks.nodeGroup, 'ip', tags);
  expect(ipIn(decide())?.decision).toBe(decision);
});

test("outside AKS the tag must carry the cluster's own name", () => {
  const { seed, aks, decide } = azureWorld();
  seed.publicIp(aks.nodeGroup, 'theirs', MANAGED);
  seed.publicIp(aks.nodeGroup, 'ours', { ...MANAGED, 'k8s-azure-cluster-name': 'preview' });
  expect(decide({}, { aks: false }).map(({ resource }) => resource.name)).toEqual(['ours']);
});

test('an IP that a staying Service asks for by name stays, though no tag says so yet', () => {
  const { aks, decide } = azureWorld();
  const { prefix } = aks.service(web);
  const annotations = { 'service.beta.kubernetes.io/azure-pip-name': `kubernetes-${prefix}` };
  expect(decisions(decide({ exposures: [web, { ...neighbour, annotations }] }))).toEqual([
    'delete LoadBalancerRules',
    'keep LoadBalancerFrontend',
    'keep PublicIP',
  ]);
});

test.each(['loadBalancingRules', 'inboundNatRules'])(
  'a hand-made rule in %s keeps the frontend and IP',
  (list) => {
    const { aks, decide, get } = azureWorld();
    const frontendIPConfiguration = {
      id: get(aks.service(web).id).properties.ipConfiguration.id.toUpperCase(),
    };
    const rule = { id: 'ssh', name: 'ssh', properties: { frontendIPConfiguration } };
    (get(aks.balancer).properties[list] ??= []).push(rule);
    expect(decisions(decide({ exposures: [web] }))).toEqual([
      'delete LoadBalancerRules',
      'keep LoadBalancerFrontend',
      'keep PublicIP',
    ]);
  },
);

test('a probe that another rule uses stays', () => {
  const { aks, decide, get } = azureWorld();
  aks.service(web);
  aks.service(neighbour);
  const [ours, theirs] = get(aks.balancer).properties.loadBalancingRules;
  theirs.properties.probe = ours.properties.probe;
  const [rules] = decide({ exposures: [web, neighbour] });
  expect(rules?.contents?.map(({ kind }) => kind)).toEqual(['LoadBalancerRule']);
});

test("a balancer's last frontend stays", () => {
  const { aks, decide } = azureWorld();
  aks.service({ ...web, internal: true });
  expect(decisions(decide({ exposures: [web] }))).toEqual([
    'delete LoadBalancerRules',
    'keep LoadBalancerFrontend',
  ]);
});

test('CanNotDelete stops the deletion of an IP, and not the edit of a balancer', () => {
  const { seed, aks, decide } = azureWorld();
  aks.service(web);
  seed.lock(aks.nodeGroupId.slice(0, -1), 'ReadOnly');
  expect(decisions(decide({ exposures: [web] }))).toEqual(ALL_THREE);
  seed.lock(aks.nodeGroupId.toUpperCase());
  expect(decisions(decide({ exposures: [web] }))).toEqual([
    ...ALL_THREE.slice(0, 2),
    'refuse PublicIP',
  ]);
});

const Services = fc.uniqueArray(
  fc.record({
    namespace: fc.constantFrom('pr-1', 'pr-12', 'pr', 'x-pr-1'),
    name: fc.constantFrom('web', 'web-2', 'api'),
    ip: fc.constantFrom('own', 'previous', 'users', 'elsewhere'),
    sharedProbe: fc.boolean(),
    exists: fc.boolean(),
  }),
  { selector: ({ namespace, name }) => `${namespace}/${name}`, maxLength: 8 },
);

function build(specs: typeof Services extends fc.Arbitrary<infer T> ? T : never) {
  const world = azureWorld();
  let previous: { id: string; address: string } | undefined;
  const made = specs.map((spec, at) => {
    const exposure = service(spec.namespace, spec.name);
    const users = spec.ip === 'users' ? world.seed.publicIp('network', `static-${at}`) : undefined;
    const ip = spec.ip === 'previous' ? previous : users;
    const ipGroup = spec.ip === 'elsewhere' ? 'network' : undefined;
    const parts = world.aks.service({
      ...exposure,
      sharedProbe: spec.sharedProbe,
      ip,
      ipGroup,
      ports: [80 + at],
    });
    previous = parts;
    const managed = Boolean(world.get(parts.id).tags['k8s-azure-service']);
    return { ...spec, ...parts, exposure, managed };
  });
  /** What of each Service the findings delete. */
  const losses = (findings: CloudFinding[]) => {
    const toDelete = findings.filter(({ decision }) => decision === 'delete');
    const ids = toDelete.map(({ resource }) => resource.cloudId);
    return made.map((one) => ({
      rules: toDelete.some(
        ({ resource }) =>
          resource.name.endsWith(one.prefix) && resource.kind === 'LoadBalancerRules',
      ),
      frontend: ids.includes(world.get(one.id).properties.ipConfiguration.id),
      ip: ids.includes(one.id),
    }));
  };
  const expected = (goes: (one: (typeof made)[number]) => boolean) =>
    made.map((one) => {
      const alone = made.every((other) => other.id !== one.id || goes(other));
      return { rules: goes(one), frontend: alone, ip: alone && one.managed };
    });
  return { ...world, made, losses, expected };
}

test('exactly what only pr-1 uses is deleted, however the Services share', async () => {
  await fc.assert(
    fc.asyncProperty(Services, async (specs) => {
      const { decide, made, losses, expected } = build(specs);
      const findings = decide({ exposures: made.map(({ exposure }) => exposure) });
      expect(losses(findings)).toEqual(expected(({ namespace }) => namespace === 'pr-1'));
      expect(findings.length > 0).toBe(specs.some(({ namespace }) => namespace === 'pr-1'));
    }),
    { seed: 4, numRuns: 300 },
  );
});

test('with every Service staying, exactly the orphans are deleted', async () => {
  await fc.assert(
    fc.asyncProperty(Services, async (specs) => {
      const { decide, made, losses, expected } = build(specs);
      const exposures = made
        .filter(({ exists }) => exists)
        .map(({ exposure }) => ({ ...exposure, decision: 'stays' as const }));
      expect(losses(decide({ namespaces: 'all', exposures }))).toEqual(
        expected(({ exists }) => !exists),
      );
    }),
    { seed: 4, numRuns: 300 },
  );
});

test("a retained Service's IP still stays once the cluster can no longer be asked", () => {
  const { aks, decide } = azureWorld();
  aks.service({ ...web, ipGroup: 'network' });
  const remembered = decide({ exposures: [{ ...web, decision: 'stays' }] });
  expect(decisions(decide({ remembered }))).toEqual(['keep PublicIP']);
});
