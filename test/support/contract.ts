// Sets up one case of the provider contract: a cluster of its own, and things made for namespaces.
import { randomUUID } from 'node:crypto';
import { createClouds } from '../../activities/providers/clouds.ts';
import { PROVIDERS } from '../../activities/providers/index.ts';
import type { ProviderFixture } from '../../infra/lab/providers/fixture.ts';
import { clusterSchema } from '../../model/config/clusters.ts';
import { driveCloud } from './cloud-driver.ts';
import { exposure } from './exposures.ts';

/** Each makes a thing, and gives the part of the scope that its Kubernetes object would be. */
const MAKERS = {
  async balancer(site, owner, decision, retained) {
    const made = await site.balancer(owner, { retained });
    const more = { uid: owner.uid, addresses: [made.address] };
    return { ...made, exposures: [exposure(decision, `Service ${owner.namespace}/web`, more)] };
  },
  async disk(site, owner, decision, retained) {
    const name = `pvc-${owner.uid}`;
    const made = await site.disk(owner, name, { retained });
    const [{ driver }, { handle }] = [site, made];
    const claim = { namespace: owner.namespace, name: owner.name };
    const volume = { name, uid: name, decision, reclaimPolicy: 'Delete', driver, handle, claim };
    return { ...made, volumes: [volume] };
  },
  // A record has no tags, so it is retained through its Service.
  async record(site, { namespace }, decision, retained) {
    const [host, address] = [`${namespace}.${site.zone}`, `203.0.113.${namespace.length}`];
    const made = await site.publish(host, address, `service/${namespace}/web`);
    const more = { hostnames: [host], addresses: [address] };
    const service = exposure(retained ? 'stays' : decision, `Service ${namespace}/web`, more);
    return { ...made, exposures: [service] };
  },
};

let clusters = 0;

/** The environment is the namespace `pr-1`. */
export async function contractCase(fixture: ProviderFixture, subject: keyof typeof MAKERS) {
  const part = subject === 'record' ? 'dns' : 'cloud';
  const site = await fixture[part](`cluster-${++clusters}-x`);
  const settings = clusterSchema(PROVIDERS).parse({
    inCluster: true,
    [part]: { ...site.settings, account: 'lab' },
  });
  const cloud = await createClouds({ lab: fixture.account }).forCluster(settings);
  const run = driveCloud(async () => cloud, { identity: site.identity });

  async function make(namespace: string, { retained = false, ownerIsGone = false } = {}) {
    const owner = { namespace, name: 'web', uid: randomUUID() };
    const decision = namespace === 'pr-1' ? 'goes' : 'stays';
    const made = await MAKERS[subject](site, owner, decision, retained);
    if (!ownerIsGone) {
      run.scope.exposures.push(...(made.exposures ?? []));
      run.scope.volumes.push(...(made.volumes ?? []));
    }
    return made;
  }
  return { ...run, cloud, make };
}

/** The kinds and names of those that exist. It asks the stand-in, and not the provider. */
export async function standing(things) {
  const there = await Promise.all(things.map((thing) => thing.exists()));
  return labels(things.filter((_, at) => there[at]));
}

export const labels = (things) => things.map(({ kind, name }) => `${kind} ${name}`);
