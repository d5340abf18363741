// What a person is told before a finalizer is forced: why it is stuck, and what forcing costs.
import type { CloudFinding } from '../cloud/findings.ts';
import { formatDuration } from '../duration.ts';
import { EXPOSURE_TYPES, toExposure } from '../kubernetes/exposures.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { Environment } from '../planning/environment.ts';
import { describe, identify } from '../resource.ts';
import { countKind, listOf } from '../text.ts';
import type { Ask } from './approvals.ts';
import { causeOf, type PendingFinalizer } from './pending-finalizers.ts';
import type { Situation } from './situation.ts';

/** `followers` carry the same finalizer and are not stuck yet; asking now saves a second approval. */
export function forceQuestion(
  [first, ...rest]: [PendingFinalizer, ...PendingFinalizer[]],
  followers: PendingFinalizer[],
  situation: Situation,
): Ask {
  const pendingFinalizers = [first, ...rest, ...followers];
  const { finalizer } = first;
  const { diagnosis } = pendingFinalizers.find((pending) => pending.diagnosis.lastError) ?? first;
  const objects = new Set(pendingFinalizers.map(({ object }) => ownerKey(object)));
  const owned = [...situation.ledger.findings.values()].filter(({ owners }) =>
    owners.some((owner) => objects.has(ownerKey(owner))),
  );
  const findings = owned.filter(({ decision }) => decision === 'delete');
  // No finalizer guards a DNS record.
  const kept = owned.find(
    ({ decision, resource: { kind, uid } }) =>
      decision === 'keep' && !kind.startsWith('Dns') && !situation.ledger.gone.has(uid),
  );
  const removed = findings.filter(
    ({ resource: { uid } }) =>
      situation.ledger.gone.has(uid) || situation.ledger.acts.get(`delete:${uid}`)?.successes,
  );
  const left = findings.filter((finding) => !removed.includes(finding));
  const uids = new Set(pendingFinalizers.map(({ object }) => object.uid));
  const nearMatches = (situation.plan.nearMatches ?? [])
    .filter(({ ownerUid = '' }) => uids.has(ownerUid))
    .map(({ message }) => message);
  const listedInCloud = nearMatches.length === 0 && isListedInCloud(first, situation.env, findings);
  const forbidden = situation.env.inventory.dryRuns.find(
    (result) =>
      result.outcome === 'forbidden' &&
      result.finalizer === finalizer &&
      uids.has(result.object.uid),
  );
  const sentences = [
    diagnosis.summary,
    diagnosis.status !== 'missing' &&
      `It has not removed ${finalizer} in ${formatDuration(situation.env.finalizerTimeoutMs)}.`,
    first.start?.stage === 'undecided' &&
      'Approving start-controller instead would let it clean up.',
    diagnosis.lastError && `Latest error: "${diagnosis.lastError}".`,
    forbidden && `Unwind's credentials may not remove it: "${forbidden.message}".`,
    removed.length > 0 && removedSentence(removed, pendingFinalizers.length),
    kept && `${describe(kept.resource)} stays in the cloud. ${kept.reason}`,
    listedInCloud && left.length === 0 && !kept && 'A fresh listing shows that the cloud is clean.',
    nearMatches.length > 0 &&
      `The config may be wrong, so the cloud may not be clean. ${nearMatches[0]}`,
  ];
  return {
    kind: 'force-finalizer',
    cause: causeOf(first),
    reason: sentences.filter(Boolean).join(' '),
    diagnosis,
    targets: pendingFinalizers.map((pending) => ({
      ...identify(pending.object),
      finalizer,
      lastError: pending.diagnosis.lastError,
      paused: pending.diagnosis.paused,
      waiting: followers.includes(pending) || undefined,
    })),
    leaks: [
      ...left.map(({ resource }) => `${describe(resource)} could not be removed.`),
      ...nearMatches,
      ...new Set(
        pendingFinalizers.flatMap((pending) => leaksOf(pending, situation.env, listedInCloud)),
      ),
    ],
  };
}

function ownerKey({ kind, namespace, name }: CloudFinding['owners'][number]): string {
  return describe({ kind: kind.toLowerCase(), namespace, name });
}

function isListedInCloud(
  { object, finalizer }: PendingFinalizer,
  env: Environment,
  findings: CloudFinding[],
): boolean {
  const entry = env.controllers.catalogue.entryFor(finalizer, object.kind);
  // A volume's driver may be one that no provider lists.
  const covered = object.type !== 'PersistentVolume' || findings.length > 0;
  return !!entry?.listedInCloud && !!env.policy.cluster.cloud && covered;
}

export function leaksOf(
  { object, finalizer }: Pick<PendingFinalizer, 'object' | 'finalizer'>,
  env: Environment,
  listedInCloud = false,
): string[] {
  const entry = env.controllers.catalogue.entryFor(finalizer, object.kind);
  if (!entry?.leaks) {
    return [
      `Unknown: nothing says what ${finalizer} guards. Whatever its controller made outside the cluster would stay.`,
    ];
  }
  const unchecked =
    entry.listedInCloud && !env.policy.cluster.cloud
      ? ' No cloud account is configured, so this is unknown and was not checked.'
      : '';
  return [
    ...(listedInCloud
      ? []
      : entry.leaks.map((leak) => `For each ${object.kind}: ${leak}.${unchecked}`)),
    ...uncheckedNames(object, env),
  ];
}

function uncheckedNames(object: KubeObject, env: Environment): string[] {
  if (env.policy.cluster.dns || !EXPOSURE_TYPES.includes(object.type)) return [];
  const { hostnames } = toExposure(object, 'goes');
  return hostnames.length > 0
    ? [`Any DNS records for ${listOf(hostnames)}: no dns is configured, so they were not checked.`]
    : [];
}

function removedSentence(removed: CloudFinding[], owners: number): string {
  const noun = (kind: string) =>
    kind === 'DnsOwnershipRecord'
      ? 'DNS record'
      : kind
          .replace(/(?<=[a-z])[A-Z]/g, ' $&')
          .toLowerCase()
          .replace(/\b(dns|ip)\b/g, (word) => word.toUpperCase());
  const groups = [...Map.groupBy(removed, ({ resource }) => noun(resource.kind))];
  const things = groups.map(([name, all]) =>
    all.length === 1 ? name : countKind(all.length, name),
  );
  return `${owners === 1 ? 'Its' : 'Their'} ${listOf(things, 10)} ${removed.length === 1 ? 'was' : 'were'} removed in its place.`;
}
