import type { Manifest } from './kube-admin.ts';
import { manifest } from './manifests.ts';

export interface PolicyOptions {
  resources: string[];
  operations: string[];
  /** The namespaces that it governs; all of them when left out. */
  namespaces?: string[];
  /** In CEL. A request for which it is false is denied with `message`. */
  allows?: string;
  message?: string;
  /** Names a ConfigMap, without which every request is denied. */
  paramRef?: object;
}

const API = 'admissionregistration.k8s.io/v1';

/** A ValidatingAdmissionPolicy and its binding. */
export function admissionPolicy(name: string, options: PolicyOptions): [Manifest, Manifest] {
  const { resources, operations, namespaces, allows = 'false', message, paramRef } = options;
  const selected = { key: 'kubernetes.io/metadata.name', operator: 'In', values: namespaces };
  const resourceRules = [{ apiGroups: ['*'], apiVersions: ['*'], operations, resources }];
  return [
    manifest(API, 'ValidatingAdmissionPolicy', name, {
      spec: {
        paramKind: paramRef && { apiVersion: 'v1', kind: 'ConfigMap' },
        matchConstraints: { resourceRules },
        validations: [{ expression: allows, message }],
      },
    }),
    manifest(API, 'ValidatingAdmissionPolicyBinding', name, {
      spec: {
        policyName: name,
        validationActions: ['Deny'],
        paramRef: paramRef && { parameterNotFoundAction: 'Deny', ...paramRef },
        matchResources: namespaces && { namespaceSelector: { matchExpressions: [selected] } },
      },
    }),
  ];
}
