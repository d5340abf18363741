// Managers that make many environments from one source, and how each is asked to read it again.
import type { Inventory } from '../kubernetes/inventory.ts';
import { conditionsOf, listAt, textAt, type KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import { matchesSelector, type LabelSelector } from '../selector.ts';
import { shorten } from '../text.ts';
import { APPLICATION, APPLICATION_SET, RESOURCE_SET } from './managers.ts';

export const INPUT_PROVIDER = 'ResourceSetInputProvider.fluxcd.controlplane.io';

/** The annotation that makes its controller look at the source now, and not at its next poll. */
export function refreshAnnotation({ type }: KubeObject, now: number): [string, string] {
  if (type === APPLICATION_SET) return ['argocd.argoproj.io/application-set-refresh', 'true'];
  if (type === APPLICATION) return ['argocd.argoproj.io/refresh', 'normal'];
  return ['reconcile.fluxcd.io/requestedAt', new Date(now).toISOString()];
}

/** The generator, and the input providers that poll for a ResourceSet. */
export function withInputProviders(generator: KubeObject, inventory: Inventory): KubeObject[] {
  if (generator.type !== RESOURCE_SET) return [generator];
  const inputs = listAt<{ name?: string; selector?: LabelSelector }>(generator, 'spec.inputsFrom');
  const providers = inventory
    .ofType(INPUT_PROVIDER)
    .filter(({ namespace }) => namespace === generator.namespace)
    .filter((provider) =>
      inputs.some(({ name, selector }) =>
        name ? name === provider.name : selector && matchesSelector(provider.labels, selector),
      ),
    );
  return [generator, ...providers];
}

/** Whether all that it generates is written in its own spec. Any other follows a source that others share. */
export function hasFixedInputs(set: KubeObject): boolean {
  return set.type === RESOURCE_SET
    ? listAt(set, 'spec.inputsFrom').length === 0
    : listAt<object>(set, 'spec.generators').every((generator) => Object.hasOwn(generator, 'list'));
}

/** The policy under which an ApplicationSet never deletes an Application. */
export function policyAgainstDeletion(set: KubeObject): string | undefined {
  const policy = textAt(set, 'spec.syncPolicy.applicationsSync');
  return policy === 'create-only' || policy === 'create-update' ? policy : undefined;
}

export function reportedError(object: KubeObject): string | undefined {
  const failed = conditionsOf(object).find(
    ({ type, status }) =>
      (type === 'ErrorOccurred' && status === 'True') ||
      (type === 'Ready' && status === 'False') ||
      type === 'ComparisonError',
  );
  return failed?.message && `${describe(object)} reports: "${shorten(`${failed.message}`, 300)}"`;
}
