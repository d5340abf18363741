import { resourceName } from '../../model/kubernetes/kinds.ts';
import type { ClusterSettings } from '../../model/config/clusters.ts';
import { rightFinding, KUBERNETES_RIGHTS, ok, warning } from '../../model/doctor.ts';
import { count, listOf } from '../../model/text.ts';
import type { Clouds } from '../providers/clouds.ts';
import { Clusters } from '../kubernetes/access.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { discover } from '../kubernetes/discovery.ts';
import { identifyCluster } from '../kubernetes/list-cluster.ts';
import type { Examination } from './examination.ts';
import { examineGitOps } from './gitops.ts';

const REVIEWS = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
const NO_REVIEW = 'Let this identity create selfsubjectaccessreviews, as system:basic-user does.';

/** Returns how to connect to the cluster, if that works. */
export async function examineKubernetes(
  exam: Examination,
  settings: ClusterSettings,
  clouds: Clouds,
) {
  const ownAccess = settings.kubeconfig !== undefined || settings.inCluster;
  const fix = settings.inCluster
    ? "Run this in a worker's pod, with its ServiceAccount token mounted."
    : `Check ${ownAccess ? 'kubeconfig and context' : "cloud.clusterName and the identity's access to the cluster"}, and that the API server can be reached from here.`;
  let api: KubeApi | undefined;
  const connect = async (signal: AbortSignal) => {
    const cluster = ownAccess ? undefined : (await clouds.forCluster(settings)).managed;
    return new Clusters().connect(settings, signal, cluster && { cluster, identity: '' });
  };
  const connected = await exam.check('connection', fix, async (signal) => {
    api = await connect(signal);
    const { server, uid } = await identifyCluster(api).catch(async (error: unknown) => {
      // An identity with no rights at all is still told which it lacks.
      if (api) await allowed(api, 'get', '', 'namespaces').catch(() => (api = undefined));
      throw error;
    });
    return ok(`${server}, whose kube-system is ${uid}.`);
  });
  if (api) await examineRights(exam, api);
  if (api && connected) await examineGitOps(exam, api, settings);
  return connected ? connect : undefined;
}

async function examineRights(exam: Examination, api: KubeApi): Promise<void> {
  let kinds: { group: string; plural: string }[] = [];
  const discovered = await exam.check('discovery', 'Use Kubernetes 1.27 or later.', async () => {
    const found = await discover(api);
    ({ kinds } = found);
    if (found.stale.length === 0) return ok(`${count(kinds.length, 'kind')} can be deleted.`);
    return warning(
      `${listOf(found.stale)} cannot be reached, so no namespace can finish deleting.`,
      'Repair or delete the APIService: kubectl get apiservices',
    );
  });
  if (!discovered) return;

  for (const right of KUBERNETES_RIGHTS) {
    await exam.check(right.verb, NO_REVIEW, async () => {
      if (await allowed(api, right.verb, '*', '*')) return rightFinding(right, []);
      const denied = await Promise.all(
        kinds.map(async ({ group, plural }) =>
          (await allowed(api, right.verb, group, plural)) ? [] : [resourceName({ plural, group })],
        ),
      );
      return rightFinding(right, denied.flat());
    });
  }
  await exam.check('events', NO_REVIEW, async () =>
    (await allowed(api, 'list', '', 'events'))
      ? ok("Allowed, to quote a stuck controller's last error.")
      : warning("A diagnosis cannot quote a controller's last error.", 'Allow list on events.'),
  );
  await exam.check('escalate and bind', NO_REVIEW, async () => {
    const answers = await Promise.all(
      ['escalate', 'bind'].flatMap((verb) =>
        ['roles', 'clusterroles'].map((plural) =>
          allowed(api, verb, 'rbac.authorization.k8s.io', plural),
        ),
      ),
    );
    return answers.every(Boolean)
      ? ok('Allowed, only to restore roles and bindings.')
      : warning(
          'A restore cannot bring back a role or binding that grants more than Unwind has.',
          'If it should, set rbac.restore.roles in the chart.',
        );
  });
}

/** Whether the verb is allowed in every namespace. A review stores nothing. */
async function allowed(api: KubeApi, verb: string, group: string, resource: string) {
  const body = { spec: { resourceAttributes: { verb, group, resource } } };
  const review = await api.call<{ status: { allowed: boolean } }>(REVIEWS, {
    method: 'POST',
    body,
  });
  return review.status.allowed;
}
