import type { LabAzure } from '../../../infra/lab/azure/index.ts';
import { azureTest, cloudOf, signal, teardown } from '../../support/azure-driver.ts';
import { decisions, must, scopeOf, service, volume } from '../../support/azure-scope.ts';

const [web, neighbour] = [service('pr-1'), service('pr-12')];
const claim = (namespace: string) => ({ claim: { namespace, name: 'data' } });

function twoEnvironments(azure: LabAzure) {
  const aks = azure.seed.aks('preview');
  const ours = aks.service({ ...web, ports: [80, 443] });
  const theirs = aks.service(neighbour);
  const disk = azure.seed.disk(aks.nodeGroup, 'pvc-1', claim('pr-1'));
  const theirDisk = azure.seed.disk(aks.nodeGroup, 'pvc-12', claim('pr-12'));
  const run = teardown(azure, aks, {
    exposures: [web, neighbour],
    volumes: [volume(disk, 'pr-1'), volume(theirDisk, 'pr-12')],
  });
  const expectOnlyOursGone = () => {
    const rule = `${theirs.prefix}-TCP-80`;
    expect(aks.parts()).toEqual({
      frontends: ['outbound', theirs.prefix],
      rules: [rule],
      probes: [rule],
    });
    expect([ours.id, disk].filter(azure.exists)).toEqual([]);
    expect([theirs.id, theirDisk, aks.outboundIp].every(azure.exists)).toBe(true);
  };
  return { aks, ours, disk, run, expectOnlyOursGone };
}

azureTest('pr-1 goes in an order that Azure accepts, and pr-12 stays', async (azure) => {
  const { aks, ours, run, expectOnlyOursGone } = twoEnvironments(azure);
  const { findings } = await run.observe();
  expect(decisions(findings)).toEqual([
    'delete Disk',
    'delete LoadBalancerFrontend',
    'delete LoadBalancerRules',
    'delete PublicIP',
  ]);
  expect(azure.writes()).toEqual([]);

  expect(await run.finish()).toEqual([]);
  expectOnlyOursGone();
  const network = azure.writes().filter(({ path }) => path.includes('Microsoft.Network'));
  expect(network).toEqual([
    { method: 'PUT', path: aks.balancer, status: 200, ifMatch: expect.any(String) },
    { method: 'PUT', path: aks.balancer, status: 200, ifMatch: expect.any(String) },
    { method: 'DELETE', path: ours.id, status: 202 },
  ]);
});

azureTest(
  'throttling, server errors and lost replies change nothing in the result',
  async (azure) => {
    const { run, expectOnlyOursGone } = twoEnvironments(azure);
    azure.inject({ method: 'PUT', status: 502, afterEffect: true });
    azure.inject({ method: 'DELETE', status: 500, afterEffect: true });
    azure.inject({ status: 429, retryAfter: null });
    azure.inject({ status: 429, every: 5, times: Infinity });
    azure.inject({ status: 503, every: 7, times: Infinity });
    expect(await run.finish()).toEqual([]);
    expectOnlyOursGone();
  },
);

azureTest('an edit keeps unknown fields, and a Service that arrived meanwhile', async (azure) => {
  const { aks, run } = twoEnvironments(azure);
  const { properties } = must(azure.get(aks.balancer));
  properties.settingOfNextYear = { on: true };
  properties.loadBalancingRules.at(-1).properties.newRuleSetting = 7;
  let late = '';
  azure.inject({ method: 'PUT', before: () => (late = aks.service(service('pr-2')).prefix) });

  expect(await run.finish()).toEqual([]);
  expect(azure.writes().map(({ status }) => status)).toContain(412);
  expect(aks.parts().rules).toContain(`${late}-TCP-80`);
  expect(azure.get(aks.balancer)).toMatchObject({
    sku: { name: 'Standard' },
    properties: {
      settingOfNextYear: { on: true },
      loadBalancingRules: [{ properties: { newRuleSetting: 7 } }, {}],
    },
  });
});

azureTest("shared and user-owned things stay, after the Services' UIDs are gone", async (azure) => {
  const aks = azure.seed.aks('preview');
  const [api, inner, theirInner] = [
    service('pr-1', 'api'),
    service('pr-1', 'in'),
    service('pr-12', 'in'),
  ];
  const shared = aks.service({ ...web, sharedProbe: true });
  const theirs = aks.service({ ...neighbour, ip: shared, ports: [81], sharedProbe: true });
  const own = aks.service({ ...api, ip: azure.seed.publicIp('network', 'static') });
  aks.service({ ...inner, internal: true });
  const kept = aks.service({ ...theirInner, internal: true });
  const staying = [neighbour, theirInner];
  const run = teardown(azure, aks, { exposures: [web, api, inner, ...staying] });
  await run.observe();
  run.scope.exposures = staying;

  expect(decisions(await run.finish())).toEqual(['keep LoadBalancerFrontend', 'keep PublicIP']);
  expect(aks.parts()).toEqual({
    frontends: ['outbound', shared.prefix],
    rules: [`${theirs.prefix}-TCP-81`],
    probes: ['cluster-service-shared-health-probe'],
  });
  expect(aks.parts('kubernetes-internal').frontends).toEqual([kept.prefix]);
  expect([shared.id, own.id].every(azure.exists)).toBe(true);
});

azureTest(
  "an IP in another group goes, and another cluster's namesake there stays",
  async (azure) => {
    const aks = azure.seed.aks('preview');
    const ours = aks.service({ ...web, ipGroup: 'network' });
    const tags = { ...azure.get(ours.id)?.tags };
    const twin = azure.seed.publicIp('network', `kubernetes-a${'0'.repeat(31)}`, tags);
    const key = 'service.beta.kubernetes.io/azure-load-balancer-resource-group';
    const exposures = ['network', 'missing', '../..'].map((group, at) =>
      service('pr-1', at ? `other-${at}` : 'web', { annotations: { [key]: group } }),
    );
    expect(await teardown(azure, aks, { exposures }).finish()).toEqual([]);
    expect([ours.id, twin.id].filter(azure.exists)).toEqual([twin.id]);
  },
);

azureTest(
  'an attached disk is waited for, and no delete is sent until it is free',
  async (azure) => {
    const aks = azure.seed.aks('preview');
    const disk = azure.seed.disk('data', 'pvc-1', { ...claim('pr-1'), attached: true });
    const retained = azure.seed.disk(aks.nodeGroup, 'pvc-2', claim('pr-1'));
    const run = teardown(azure, aks, {
      volumes: [volume(disk, 'pr-1'), volume(retained, 'pr-1', 'Retain')],
    });
    await run.round();
    expect(run.waits).toEqual([expect.stringContaining('virtualMachines/0')]);
    expect(azure.writes()).toEqual([]);

    run.scope.volumes = [];
    azure.seed.detach(disk);
    expect(decisions(await run.finish())).toEqual(['keep Disk']);
    expect([disk, retained].filter(azure.exists)).toEqual([retained]);
  },
);

azureTest('what changes between the listing and the delete is not deleted', async (azure) => {
  const aks = azure.seed.aks('preview');
  const tags = { 'k8s-azure-service': 'pr-1/web', 'k8s-azure-cluster-name': 'kubernetes' };
  const ip = azure.seed.publicIp(aks.nodeGroup, 'loose', tags).id;
  const [remade = '', tagged = ''] = ['a', 'b'].map((name) => azure.seed.disk(aks.nodeGroup, name));
  const run = teardown(azure, aks, { volumes: [volume(remade, 'pr-1'), volume(tagged, 'pr-1')] });
  const observed = await run.observe();
  expect(decisions(observed.findings)).toEqual(['delete Disk', 'delete Disk', 'delete PublicIP']);

  azure.seed.disk(aks.nodeGroup, 'a');
  must(azure.get(tagged)).tags['Unwind-Protect'] = 'true';
  must(azure.get(ip)).tags['k8s-azure-service'] += ',pr-12/web';
  for (const finding of observed.findings) await observed.apply(finding, signal);
  expect(decisions(await run.finish())).toEqual(['keep Disk', 'keep PublicIP', 'refuse Disk']);
  expect(azure.writes()).toEqual([]);
});

azureTest('a failure inside a 200 reply is final, and says why', async (azure) => {
  const { disk, run } = twoEnvironments(azure);
  azure.operations.fail(disk, { code: 'InternalDiskManagementError', message: 'No luck.' });
  expect(decisions(await run.finish())).toEqual(['delete Disk']);
  expect(run.failures()).toEqual([
    expect.stringContaining('InternalDiskManagementError: No luck.'),
  ]);
});

azureTest('an inherited lock refuses, in the plan', async (azure) => {
  const { aks, run } = twoEnvironments(azure);
  azure.seed.lock(aks.nodeGroupId, 'ReadOnly');
  const findings = await run.finish();
  expect(findings.map(({ decision }) => decision)).toEqual([
    'refuse',
    'refuse',
    'refuse',
    'refuse',
  ]);
  expect(findings[0]?.reason).toContain('ReadOnly lock "keep"');
  expect(azure.writes()).toEqual([]);
});

azureTest('a listing that fails is never taken for an empty one', async (azure) => {
  const { aks } = twoEnvironments(azure);
  const observe = async (stop = signal) => (await cloudOf(azure, aks)).observe(scopeOf(), stop);
  for (const path of ['loadBalancers', 'publicIPAddresses', 'disks', 'locks']) {
    // Types are listed together, so a request of the failed attempt may still be on its way.
    const lift = azure.inject({ path, status: 403, code: 'AuthorizationFailed', times: Infinity });
    await expect(observe()).rejects.toThrow(/AuthorizationFailed/);
    lift();
  }
  const lift = azure.inject({ path: 'disks', status: 404, code: 'NoSuchRoute', times: Infinity });
  await expect(observe()).rejects.toThrow(/NoSuchRoute/);
  lift();

  const stop = new AbortController();
  azure.inject({
    path: 'disks',
    status: 429,
    retryAfter: 600,
    times: Infinity,
    before: () => stop.abort(),
  });
  await expect(observe(stop.signal)).rejects.toThrow(/abort/i);
});
