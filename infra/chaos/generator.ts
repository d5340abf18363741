// Builds an environment from a seed, beside a neighbour that holds the same things.
import { isIP } from 'node:net';
import {
  boundVolume,
  claim,
  configMap,
  deployment,
  namespace,
  secret,
  service,
} from '../lab/manifests.ts';
import { FEATURES } from './features.ts';
import { ABANDONED, SERVED, WATCHED_LABEL, type ChaosLab } from './lab.ts';
import type { Random } from './random.ts';
import { Scenario, type Reaction, type Variation } from './scenario.ts';
import type { Site } from './sites.ts';
import { AWS_VARIATIONS } from './variations-aws.ts';
import { VARIATIONS } from './variations.ts';

/** Gives every scenario this one variation and this reaction. */
export interface Focus {
  variation: string;
  reaction: Reaction;
}

/** Variations take turns, and also come by chance. The period is prime, so each meets every provider. */
const ROTATION = 7;
/** Someone else deletes every eleventh environment, and the watch has to adopt it. */
const WATCH_ROTATION = 11;
const REACTIONS = ['approve', 'approve', 'approve', 'approve', 'deny', 'cancel'] as const;

export async function generate(
  index: number,
  random: Random,
  lab: ChaosLab,
  watchedSite: Site,
  focus?: Focus,
): Promise<Scenario> {
  const { cluster, sites } = lab;
  const watched = !focus && index % WATCH_ROTATION === WATCH_ROTATION - 1;
  const site = (!watched && sites[index % sites.length]) || watchedSite;
  const reaction = focus?.reaction ?? random.pick(REACTIONS);
  const scenario = new Scenario(`run-${index}-pr-1`, { reaction, site, watched }, cluster.admin);
  await addBasics(scenario, random, lab);
  if (watched) return scenario;

  const all: [string, Variation][] = Object.entries({
    ...VARIATIONS,
    ...FEATURES,
    ...(site.name === 'aws' && AWS_VARIATIONS),
  });
  for (const [n, [name, vary]] of all.entries()) {
    const due = random.chance(0.04) || n % ROTATION === index % ROTATION;
    if (focus ? name !== focus.variation : !due) continue;
    if ((await vary(scenario, lab)) !== false) scenario.variations.push(name);
  }
  // A change midway needs the teardown to stop and ask.
  if (scenario.midway.length > 0) {
    const pause = configMap(`${scenario.name}/pause`, { finalizers: [ABANDONED] });
    await scenario.create(pause, { outcome: 'deleted', needs: 'force-finalizer' });
  }
  return scenario;
}

async function addBasics(scenario: Scenario, random: Random, { widget }: ChaosLab) {
  const { name, neighbour, watched } = scenario;
  const [widgets, abandoned] = [random.below(3), watched ? 1 : random.pick([0, 0, 0, 1, 2])];
  const [exposed, held] = [random.chance(0.5), random.chance(0.4)];
  // What an adoption does with these two depends on whether a worker saw them before they went.
  const [stores, retains] = [random.chance(0.3) && !watched, random.chance(0.1) && !watched];
  const chosen = {
    'deleted by someone else, and adopted by the watch': watched,
    'a load balancer and its DNS name': exposed,
    'a disk': stores,
    'a retained object': retains,
  };
  scenario.variations.push(...Object.entries(chosen).flatMap(([it, has]) => (has ? it : [])));

  for (const home of [name, neighbour]) {
    const [usual, forced] = [scenario.usual(home), scenario.usual(home, 'force-finalizer')];
    const space = namespace(home, watched ? { labels: { [WATCHED_LABEL]: 'true' } } : {});
    for (const manifest of [space, secret(`${home}/login`), deployment(`${home}/app`)])
      await scenario.create(manifest, usual);
    for (let n = 0; n < widgets; n++)
      await scenario.create(
        widget(`${home}/item-${n}`, { metadata: { finalizers: [SERVED] } }),
        usual,
      );
    for (let n = 0; n < abandoned; n++)
      await scenario.create(configMap(`${home}/item-${n}`, { finalizers: [ABANDONED] }), forced);
    if (exposed) await addBalancer(scenario, home, held);
    if (stores) await addDisk(scenario, home);
    if (retains) {
      const labels = { 'unwind/retain': 'true' };
      const part = await scenario.create(configMap(`${home}/retained`, { labels }), usual);
      if (home === name) scenario.retain(part);
    }
  }
}

/** No controller runs for it. If it is `held`, the controller has left its finalizer behind. */
async function addBalancer(scenario: Scenario, home: string, held: boolean) {
  const { cloud, dns } = scenario.site;
  const host = `public.${home}.${dns.zone}`;
  const metadata = {
    finalizers: held ? [ABANDONED] : [],
    annotations: { 'external-dns.alpha.kubernetes.io/hostname': host },
  };
  const { object, id } = await scenario.create(
    service(`${home}/public`, metadata, { type: 'LoadBalancer' }),
    scenario.usual(home, held ? 'force-finalizer' : undefined),
  );
  const { things, address } = await cloud.balancer({ namespace: home, name: 'public', uid: id });
  const records = await dns.publish(host, address, `service/${home}/public`);
  scenario.add([...things, ...records.things], scenario.usual(home));
  const ingress = [isIP(address) ? { ip: address } : { hostname: address }];
  await scenario.admin.patch(object, { status: { loadBalancer: { ingress } } }, 'status');
}

/** No driver runs for it. */
async function addDisk(scenario: Scenario, home: string) {
  const { cloud } = scenario.site;
  const { object, id } = await scenario.create(claim(`${home}/files`), scenario.usual(home));
  const owner = { namespace: home, name: 'files', uid: id };
  const { things, handle } = await cloud.disk(owner, `pv-${home}-files`);
  scenario.add(things, scenario.usual(home));
  await scenario.create(
    boundVolume(object, 'Delete', handle, {}, cloud.driver),
    scenario.usual(home),
  );
  await scenario.untilBound(object);
}
