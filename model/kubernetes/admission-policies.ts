// Validating and mutating admission policies: which requests they govern, and with what parameters.
import { matchesSelector, type LabelSelector } from '../selector.ts';
import type { Inventory } from './inventory.ts';
import { groupOf, typeOf } from './kinds.ts';
import { field, textAt, type KubeObject } from './object.ts';
import { intercepts, type AdmissionRule } from './webhooks.ts';

const POLICY_TYPES = ['Validating', 'Mutating'].map((prefix) => ({
  policy: `${prefix}AdmissionPolicy.admissionregistration.k8s.io`,
  binding: `${prefix}AdmissionPolicyBinding.admissionregistration.k8s.io`,
}));
export const ADMISSION_POLICY_TYPES = POLICY_TYPES.flatMap(Object.values<string>);

interface MatchResources {
  resourceRules?: AdmissionRule[];
  excludeResourceRules?: AdmissionRule[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
}

interface ParamRef {
  name?: string;
  /** Without it, a namespaced parameter is sought in the request's namespace. */
  namespace?: string;
  selector?: LabelSelector;
  parameterNotFoundAction?: string;
}

/** A policy is in force only through a binding. */
export interface BoundPolicy {
  policy: KubeObject;
  binding: KubeObject;
  /** The policy's and the binding's. A request must meet both. */
  matches: MatchResources[];
  params?: ParamRef & { type: string };
}

const EVERYTHING = [{ operations: ['*'], apiGroups: ['*'], resources: ['*'] }];

export function boundPolicies(inventory: Inventory): BoundPolicy[] {
  return POLICY_TYPES.flatMap((types) =>
    inventory.ofType(types.binding).flatMap((binding) => {
      const name = textAt(binding, 'spec.policyName') ?? '';
      const policy = inventory.find(types.policy, undefined, name);
      if (!policy) return [];
      const kind = field<{ apiVersion: string; kind: string }>(policy, 'spec.paramKind');
      const ref = field<ParamRef>(binding, 'spec.paramRef');
      return {
        policy,
        binding,
        matches: [
          field<MatchResources>(policy, 'spec.matchConstraints') ?? {},
          field<MatchResources>(binding, 'spec.matchResources') ?? {},
        ],
        params: kind && ref && { ...ref, type: typeOf(kind.kind, groupOf(kind.apiVersion)) },
      };
    }),
  );
}

/** Whether the policy applies to this request, leaving `matchConditions` aside. */
export function governs(
  { matches }: BoundPolicy,
  object: KubeObject,
  operation: string,
  inventory: Inventory,
): boolean {
  const forName = (rules: AdmissionRule[] = []) =>
    rules.filter(({ resourceNames: names }) => !names?.length || names.includes(object.name));
  return matches.every(({ resourceRules, excludeResourceRules, ...selectors }) => {
    const rules = resourceRules?.length ? forName(resourceRules) : EVERYTHING;
    return (
      intercepts({ ...selectors, rules }, object, inventory, operation) &&
      !intercepts({ rules: forName(excludeResourceRules) }, object, inventory, operation)
    );
  });
}

export function isParameterOf(object: KubeObject, { params }: BoundPolicy): boolean {
  if (object.type !== params?.type) return false;
  if (params.namespace && params.namespace !== object.namespace) return false;
  return params.name
    ? params.name === object.name
    : matchesSelector(object.labels, params.selector ?? {});
}

/** Whether every request that it governs is denied once its last parameter has gone. */
export function deniesWithoutParameter({ policy, params }: BoundPolicy): boolean {
  return (
    !!params &&
    params.parameterNotFoundAction !== 'Allow' &&
    textAt(policy, 'spec.failurePolicy') !== 'Ignore'
  );
}
