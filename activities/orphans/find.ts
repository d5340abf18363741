import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { messageOf } from '../../model/errors.ts';
import { makeId } from '../../model/ids.ts';
import type { OrphanReport, OrphanRequest } from '../../model/orphans.ts';
import { clusterLabel, Spec, type ClusterRef } from '../../model/spec.ts';
import { listOf, matchesPattern } from '../../model/text.ts';
import { orphansDoc, planDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { preview } from '../teardown/preview.ts';

/** Plans the removal of each cluster's orphans, and reports those plans. It changes nothing. */
export async function findOrphans(context: ActivityContext, request: OrphanRequest): Promise<void> {
  const { archive } = context;
  const report: OrphanReport = { items: [], plans: [], notChecked: [] };
  const clusters = request.cluster
    ? [request.cluster]
    : await clustersToSearch(context, request, report);

  await pLimit(3).map(clusters, async (cluster) => {
    const label = clusterLabel(cluster);
    const id = makeId('plan', Date.now(), randomBytes(4).toString('hex'));
    try {
      await preview(context, { id, spec: Spec.parse({ name: 'orphans', cluster, orphans: true }) });
    } catch (error) {
      report.notChecked.push(`${label}: ${messageOf(error)}`);
      return;
    }
    const { steps, refusals, notChecked } = await archive.read(planDoc(id));
    const found = steps.filter(
      ({ action, target }) => action === 'delete' && target.system !== 'kubernetes',
    );
    for (const { target, reason, createdAt } of found)
      report.items.push({ ...target, cluster: label, evidence: reason, createdAt });
    if (found.length > 0) report.plans.push({ cluster, planId: id });
    for (const text of [...refusals.map(({ reason }) => reason), ...notChecked])
      report.notChecked.push(`${label}: ${text}`);
  });
  await archive.write(orphansDoc(request.id), report);
}

/** The configured clusters, and the short-lived ones that tags still mention. */
async function clustersToSearch(
  { config, clouds, signal }: ActivityContext,
  { account }: OrphanRequest,
  report: OrphanReport,
): Promise<ClusterRef[]> {
  const wanted = (name: string | undefined) => name !== undefined && (account ?? name) === name;
  const configured = Object.entries(config.clusters);
  const clusters: ClusterRef[] = configured
    .filter(([, { cloud, dns }]) => wanted(cloud?.account) || wanted(dns?.account))
    .map(([name]) => name);

  for (const [name, settings] of Object.entries(config.accounts).filter(([each]) => wanted(each))) {
    try {
      const tagged = (await (await clouds.account(name)).taggedClusterNames(signal)).filter(
        (cluster) =>
          !configured.some(
            ([, { cloud }]) => cloud?.account === name && cloud.clusterName === cluster,
          ),
      );
      const allowed = tagged.filter((cluster) =>
        settings.clusters?.allow.some((pattern) => matchesPattern(cluster, pattern)),
      );
      clusters.push(...allowed.map((cluster) => ({ account: name, name: cluster })));
      const others = tagged.filter((cluster) => !allowed.includes(cluster));
      if (others.length > 0) {
        report.notChecked.push(
          `${name}: tags also name ${listOf(others, 20)}, which the config neither lists nor allows.`,
        );
      }
    } catch (error) {
      report.notChecked.push(`${name}: ${messageOf(error)}`);
    }
  }
  return clusters;
}
