// Builds an environment from a seed, beside a neighbour that holds the same things.
import { configMap, deployment, ingress, namespace, secret } from '../lab/manifests.ts';
import { ABANDONED, ALB, SERVED, type ChaosLab } from './lab.ts';
import type { Random } from './random.ts';
import { Scenario } from './scenario.ts';
import { VARIATIONS } from './variations.ts';

/** Any this many scenarios in a row have every variation between them. */
const ROTATION = 5;
const REACTIONS = ['approve', 'approve', 'approve', 'approve', 'deny', 'cancel'] as const;

export async function generate(index: number, random: Random, lab: ChaosLab): Promise<Scenario> {
  const { cluster, site, widget } = lab;
  const scenario = new Scenario(`run-${index}-pr-1`, random.pick(REACTIONS), cluster.admin);
  const [widgets, abandoned] = [random.below(4), random.below(3)];
  const [exposed, retains] = [random.chance(0.3), random.chance(0.15)];

  for (const home of [scenario.name, scenario.neighbour]) {
    const [usual, forced] = [scenario.usual(home), scenario.usual(home, 'force-finalizer')];
    for (const manifest of [namespace(home), secret(`${home}/login`), deployment(`${home}/web`)])
      await scenario.create(manifest, usual);
    for (let n = 0; n < widgets; n++)
      await scenario.create(
        widget(`${home}/item-${n}`, { metadata: { finalizers: [SERVED] } }),
        usual,
      );
    for (let n = 0; n < abandoned; n++)
      await scenario.create(configMap(`${home}/item-${n}`, { finalizers: [ABANDONED] }), forced);
    if (exposed) {
      const { things, hosts } = await site.ingress(home, 'web');
      scenario.add(things, usual);
      await scenario.create(ingress(`${home}/web`, hosts[0] ?? '', { finalizers: [ALB] }), forced);
    }
    if (retains) {
      const labels = { 'unwind/retain': 'true' };
      const part = await scenario.create(configMap(`${home}/retained`, { labels }), usual);
      if (home === scenario.name) scenario.retain(part);
    }
  }

  for (const [n, [name, vary]] of Object.entries(VARIATIONS).entries()) {
    if (!random.chance(0.1) && n % ROTATION !== index % ROTATION) continue;
    scenario.variations.push(name);
    await vary(scenario, lab);
  }
  // A change midway needs the teardown to stop and ask.
  if (scenario.midway.length > 0) {
    const pause = configMap(`${scenario.name}/pause`, { finalizers: [ABANDONED] });
    await scenario.create(pause, { outcome: 'deleted', needs: 'force-finalizer' });
  }
  return scenario;
}
