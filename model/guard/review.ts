// AdmissionReview v1: what the guard reads of a request, and how it words a response.
import { z } from 'zod';
import { typeOf } from '../kubernetes/kinds.ts';
import { toObject, type KubeObject, type Manifest } from '../kubernetes/object.ts';
import { GUARDED_TYPES, PLANNING_GRACE_SECONDS } from './exemptions.ts';
import type { Verdict } from './verdict.ts';

const Request = z.object({
  uid: z.string().min(1),
  operation: z.string(),
  kind: z.object({ group: z.string().default(''), kind: z.string() }),
  subResource: z.string().nullish(),
  name: z.string().nullish(),
  namespace: z.string().nullish(),
  userInfo: z.object({ username: z.string().nullish() }).nullish(),
  dryRun: z.boolean().nullish(),
  options: z
    .object({
      preconditions: z.object({ uid: z.string().nullish() }).nullish(),
      propagationPolicy: z.string().nullish(),
      gracePeriodSeconds: z.number().nullish(),
    })
    .nullish(),
  oldObject: z.looseObject({ metadata: z.looseObject({}).optional() }).nullish(),
});

export const Review = z.object({
  apiVersion: z.literal('admission.k8s.io/v1'),
  kind: z.literal('AdmissionReview'),
  request: Request,
});
export type Review = z.infer<typeof Review>;

export interface Deletion {
  target: KubeObject;
  user: string;
  dryRun: boolean;
  /** It is the dry run that precedes a teardown. */
  planning: boolean;
  /**
   * It has a UID precondition, as the deletes of controllers do and those of kubectl and Helm do
   * not. The API server adds one to every delete of a namespace or a CRD.
   */
  byUid: boolean;
  /** What the target owns, such as a workload's pods, stays. */
  orphans: boolean;
}

/** Undefined for any request but the deletion of a guarded kind. */
export function deletionIn({ request }: Review): Deletion | undefined {
  const { operation, subResource, kind, name, namespace, oldObject, options } = request;
  const type = typeOf(kind.kind, kind.group);
  if (operation !== 'DELETE' || subResource || !GUARDED_TYPES.includes(type)) return undefined;
  const namespaced = !/^(Cluster|Namespace$|CustomResourceDefinition\.)/.test(type);
  // Each item of a deletecollection is reviewed with no name but the one in its metadata.
  const metadata = { name, namespace, ...oldObject?.metadata };
  if (!namespaced) metadata.namespace = undefined;
  const apiKind = { ...kind, type, namespaced, apiVersion: '', plural: '' };
  return {
    target: toObject(apiKind, { ...oldObject, metadata } as Manifest, true),
    user: request.userInfo?.username ?? '',
    dryRun: !!request.dryRun,
    planning: !!request.dryRun && options?.gracePeriodSeconds === PLANNING_GRACE_SECONDS,
    byUid: !!options?.preconditions?.uid,
    orphans: options?.propagationPolicy === 'Orphan',
  };
}

/** `helm uninstall` hides the reason for a refusal, but prints the warnings that come with it. */
export function responseTo({ apiVersion, kind, request }: Review, { outcome, sentences }: Verdict) {
  const allowed = outcome !== 'refused';
  const status = { code: 403, reason: 'Forbidden', message: sentences.join(' ') };
  return {
    apiVersion,
    kind,
    response: {
      uid: request.uid,
      allowed,
      status: allowed ? undefined : status,
      // The API server drops a warning that has a control character.
      warnings:
        sentences.length > 0 ? sentences.map((text) => text.replace(/\p{Cc}/gu, ' ')) : undefined,
    },
  };
}
