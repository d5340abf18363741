import { Clusters } from '../../activities/kubernetes/access.ts';
import { probeNamespace, probeWrites } from '../../activities/kubernetes/write-probes.ts';
import { listCluster } from '../../activities/kubernetes/list-cluster.ts';
import { ClusterSettings } from '../../model/config/clusters.ts';
import { BadInput } from '../../model/errors.ts';
import { describeRejection } from '../../model/execution/wait-causes.ts';
import { explain, noteWebhookErrors, type Explanation } from '../../model/explanation.ts';
import { NamespaceName } from '../../model/fields.ts';
import { similarNames } from '../../model/similar-names.ts';
import { didYouMean } from '../../model/text.ts';
import { Spec } from '../../model/spec.ts';
import { loadConfig } from '../../worker/config.ts';
import { drawCause } from '../draw/approval.ts';
import { bullets, prose, section } from '../draw/parts.ts';
import { contextFlags, findContext } from '../local/kubeconfig.ts';
import { paint, show, type OutputOptions } from '../output.ts';

export interface WhyOptions extends OutputOptions {
  cluster?: string;
  context?: string;
  kubeconfig?: string;
  config?: string;
}

const MOST_WAITING = 10;

export async function openContext(options: WhyOptions) {
  const { context, kubeconfig } = findContext(options.context, options.kubeconfig);
  const controllers = options.config ? loadConfig(options.config).controllers : [];

  const cluster = ClusterSettings.parse({ kubeconfig, context });
  const clusters = new Clusters({ interactive: process.stdin.isTTY });
  const api = await clusters.connect(cluster, new AbortController().signal);
  const policy = { config: { controllers, protectedNamespaces: [] }, cluster, server: api.server };
  return { context, api, policy, flags: contextFlags(context, options.kubeconfig) };
}

export async function why(name: string | undefined, options: WhyOptions): Promise<void> {
  if (name === undefined) throw new BadInput('namespace: is required, unless -A is given');
  if (options.cluster !== undefined) throw new BadInput('--cluster: needs -A; give --context');
  const { error } = NamespaceName.safeParse(name);
  if (error) throw new BadInput(`namespace: ${error.issues[0]?.message}`);
  const { context, api, policy, flags } = await openContext(options);
  const spec = Spec.parse({ name, cluster: 'local', finalizerTimeout: '1s' });
  const env = await listCluster(api, spec, policy);
  if (env.members.length === 0) {
    const names = env.inventory.ofType('Namespace').map((namespace) => namespace.name);
    const hint = didYouMean(similarNames([name], names).slice(0, 3));
    const problem = `namespace: there is no namespace ${name} in the context ${context}`;
    throw new BadInput(hint ? `${problem}. ${hint}` : problem);
  }
  const forbidden = (await Promise.all([probeWrites(api, env), probeNamespace(api, env)])).find(
    Boolean,
  );
  noteWebhookErrors(env);
  show(options, explain(env, forbidden), (explanation) => draw(explanation, flags));
}

function draw(
  { namespace, terminatingSince, causes, waiting, rejections, conditions, notChecked }: Explanation,
  flags: string,
): string[] {
  const headline = terminatingSince
    ? `Namespace ${namespace} has been Terminating since ${terminatingSince}.`
    : `Namespace ${namespace} is not being deleted.${causes.length + rejections.length > 0 ? ' These could keep a deletion from finishing:' : ''}`;
  const more = waiting.length > MOST_WAITING ? [`${waiting.length - MOST_WAITING} more`] : [];
  const rejected = rejections
    .slice(0, MOST_WAITING)
    .map(({ target, ...write }) => describeRejection({ object: target, ...write }));
  const next = `To finish it, with approval for anything forced: unwind down ${namespace}${flags}`;
  return [
    paint('bold', headline),
    ...causes.flatMap(drawCause),
    ...(causes.length + waiting.length + rejections.length === 0
      ? prose('Nothing that could be listed is in the way.')
      : []),
    ...section('Rejected by the API server', bullets(rejected)),
    ...section('Waiting for', bullets([...waiting.slice(0, MOST_WAITING), ...more])),
    ...section('Kubernetes says', bullets(conditions)),
    ...section('Not checked', bullets(notChecked)),
    ...(terminatingSince ? ['', paint('dim', next)] : []),
  ];
}
