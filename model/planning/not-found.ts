// Whether a spec matches anything at all. Hooks do not count, since they apply to any name.
import type { CloudFinding } from '../cloud/findings.ts';
import type { TaggedSummary } from '../cloud/tagged/resources.ts';
import type { NotFound, Refusal } from '../plan.ts';
import { namespaceRefusal } from '../policy.ts';
import { similarNames } from '../similar-names.ts';
import { clusterLabel, namedNamespaces } from '../spec.ts';
import { listOf } from '../text.ts';
import type { Environment } from './environment.ts';
import type { TaskPlan } from './planner.ts';

/** More than are shown, since the API drops those that the reader may not see. */
const MOST_SIMILAR = 50;

export interface Searched {
  env: Environment;
  plan: TaskPlan;
  findings: CloudFinding[];
  summary: { cluster: { gone?: 'confirmed' | 'assumed' } };
  /** The cluster's objects could not be listed, and it is not known to be gone. */
  assumed?: boolean;
}

export interface Existence {
  notFound?: NotFound;
  /** For a spec with `mustExist`. */
  refusal?: Refusal;
}

/** Empty if anything of the environment was found. */
export function checkExistence(searched: Searched, tagged?: TaggedSummary): Existence {
  if (isAnythingFound(searched, tagged)) return {};
  const { spec } = searched.env;
  const doubt = whatIsUnlisted(searched, tagged);
  const notFound = doubt ? undefined : describeAbsence(searched);
  if (!spec.mustExist) return { notFound };
  const why = notFound?.message ?? `Unwind cannot tell whether ${spec.name} exists. ${doubt}`;
  return { notFound, refusal: { reason: `${why} It must exist (mustExist), so nothing was run.` } };
}

/** The namespaces that the spec names, and that the cluster does not have. */
export function missingNamespaces({ spec, inventory }: Environment): string[] {
  return namedNamespaces(spec).filter((name) => !inventory.find('Namespace', undefined, name));
}

function isAnythingFound({ env, plan, findings, summary }: Searched, tagged?: TaggedSummary) {
  const { spec, scope, members } = env;
  const found = [members, findings, plan.kept, plan.generators, tagged?.left, tagged?.kept];
  return (
    found.some((all) => all?.length) ||
    plan.tasks.some(({ action }) => action !== 'run') ||
    (spec.deleteCluster && !summary.cluster.gone) ||
    // It was there when planning began, or is there and not covered, as by an adoption.
    scope.namespaces.some(({ uid }) => uid) ||
    missingNamespaces(env).length < namedNamespaces(spec).length
  );
}

function whatIsUnlisted({ env, assumed }: Searched, tagged?: TaggedSummary): string | undefined {
  if (assumed) return "The cluster's objects could not be listed.";
  // A namespace that does not exist holds nothing of any kind, but a selector reaches beyond it.
  const gap = env.spec.selector && env.inventory.gaps.find(({ inScope }) => inScope);
  if (gap) return `${gap.what} could not be listed: ${gap.message}.`;
  return tagged?.denied?.[0];
}

function describeAbsence({ env, summary }: Searched): NotFound {
  const { spec, inventory, policy } = env;
  const names = namedNamespaces(spec);
  const clauses = summary.cluster.gone
    ? ['the provider confirms that the cluster is gone']
    : [
        names.length === 1 && `there is no namespace ${names[0]}`,
        names.length > 1 && `the namespaces ${listOf(names)} do not exist`,
        spec.selector && `nothing matches the selector ${spec.selector}`,
        spec.orphans && 'no cloud resource has lost its owner',
      ];
  const candidates = inventory
    .ofType('Namespace')
    .map(({ name }) => name)
    .filter((name) => !namespaceRefusal(name, policy.config, policy.cluster));
  const similar = similarNames(names, candidates).slice(0, MOST_SIMILAR);
  return {
    message: `Nothing of ${spec.name} was found on ${clusterLabel(spec.cluster)}: ${clauses.filter(Boolean).join(', and ')}.`,
    similar: similar.length > 0 ? similar : undefined,
  };
}
