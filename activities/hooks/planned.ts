// A selector cannot choose a hook once the namespace has gone, so an unfinished one is remembered.
import type { Ledger } from '../../model/execution/ledger.ts';
import {
  candidateHooks,
  chooseHooks,
  placeholdersOf,
  type PlannedHook,
} from '../../model/hooks/choose.ts';
import { hookTarget, isFinished } from '../../model/hooks/hook.ts';
import type { Environment } from '../../model/planning/environment.ts';
import type { Spec } from '../../model/spec.ts';
import { doc } from '../archive/archive.ts';
import type { ActivityContext } from '../dependencies.ts';

function unfinishedDoc({ config }: ActivityContext, spec: Spec) {
  const { cluster, name } = placeholdersOf(config, spec);
  return doc<string[]>('unfinished-hooks', `hooks/${encodeURIComponent(cluster)}/${name}`);
}

export async function planHooks(context: ActivityContext, env: Environment) {
  const { archive, config } = context;
  const mayBeOwed =
    env.namespaces.length === 0 && candidateHooks(config, env.spec).some((hook) => hook.selector);
  const unfinished = mayBeOwed ? await archive.find(unfinishedDoc(context, env.spec)) : [];
  return chooseHooks(config, env, unfinished);
}

export async function rememberUnfinishedHooks(
  context: ActivityContext,
  spec: Spec,
  planned: PlannedHook[],
  ledger: Ledger,
): Promise<void> {
  const selected = planned.filter((hook) => hook.selected).map(({ name }) => name);
  if (selected.length === 0 || (!ledger.hasActed && ledger.hooks.size === 0)) return;
  const unfinished = selected.filter(
    (name) => !isFinished(ledger.hooks.get(hookTarget('Hook', name, name).uid)),
  );
  const document = unfinishedDoc(context, spec);
  if (unfinished.length > 0) await context.archive.write(document, unfinished);
  else await context.archive.store.delete(document.key);
}
