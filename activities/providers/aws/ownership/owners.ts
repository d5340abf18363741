// Decides from a controller's tags, and from what has become of the owner that they name.
import type { ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudScope, Exposure } from '../../../../model/cloud/findings.ts';
import {
  coversNamespace,
  exposureOf,
  goes,
  keptForUser,
  named,
  stays,
} from '../../../../model/cloud/scope.ts';
import { unproven } from '../../../../model/cloud/unproven.ts';
import { describe, type Named } from '../../../../model/resource.ts';
import type { OwnerTags } from './tags.ts';

/** Undefined when the owner is a neighbour's. */
export function decideByOwner(
  ownerTags: OwnerTags,
  scope: CloudScope,
): ResourceDecision | undefined {
  const { owner } = ownerTags;
  if (!owner)
    return scope.wholeCluster && !ownerTags.group ? toDelete(ownerTags, [], scope) : undefined;
  const exposure = exposureOf(scope, owner);
  if (exposure?.decision !== 'goes' && !coversNamespace(scope, owner.namespace)) return undefined;
  if (exposure?.decision === 'stays')
    return keptForUser(`It belongs to ${describe(owner)}, which stays.`);
  const gone = exposure ? '' : ` ${describe(owner)} no longer exists.`;
  return toDelete(ownerTags, [owner], scope, gone);
}

export function toDelete(
  ownerTags: OwnerTags,
  owners: Named[],
  scope: CloudScope,
  more = '',
): ResourceDecision {
  const needs =
    ownerTags.unconfirmed && !scope.wholeCluster
      ? unproven(
          'eks-auto-mode',
          'These carry EKS Auto Mode tags that seem to name this environment, but AWS does not document what the values mean.',
        )
      : undefined;
  const reason = `It is tagged ${ownerTags.evidence}.${more}`;
  return { decision: 'delete', reason, owners: owners.map(named), needs };
}

export function groupMembers(group: string, scope: CloudScope): Exposure[] {
  const finalizers = [`group.ingress.k8s.aws/${group}`, `group.ingress.eks.amazonaws.com/${group}`];
  return scope.exposures.filter(
    (exposure) =>
      exposure.kind === 'Ingress' &&
      (exposure.finalizers.some((finalizer) => finalizers.includes(finalizer)) ||
        exposure.annotations['alb.ingress.kubernetes.io/group.name'] === group),
  );
}

/**
 * Decides about one member's target group in an IngressGroup. Its tag gives the namespace exactly,
 * but `web-api-svc` may be Ingress `web` or `web-api`, so any reading that stays keeps it.
 */
export function decideByMember(
  ownerTags: OwnerTags,
  scope: CloudScope,
): ResourceDecision | undefined {
  const [, namespace, rest] = /^([^/]+)\/(.+)$/.exec(ownerTags.resourceTag ?? '') ?? [];
  if (!namespace || !rest) {
    const anyStays = groupMembers(ownerTags.group ?? '', scope).some(stays);
    return scope.wholeCluster && !anyStays ? toDelete(ownerTags, [], scope) : undefined;
  }
  if (!coversNamespace(scope, namespace)) return undefined;
  const readings = scope.exposures.filter(
    (it) => it.kind === 'Ingress' && it.namespace === namespace && rest.startsWith(`${it.name}-`),
  );
  const user = readings.find(stays);
  if (user) return keptForUser(`Its tags fit ${describe(user)}, which stays.`);
  const more = ` Its resource tag is ${ownerTags.resourceTag}.`;
  return toDelete(ownerTags, readings.filter(goes), scope, more);
}
