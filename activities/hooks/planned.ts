// Selectors and Jobs need a namespace, so such a hook is remembered until it has finished.
import type { Ledger } from '../../model/execution/ledger.ts';
import {
  candidateHooks,
  chooseHooks,
  placeholdersOf,
  targetOfHook,
  type PlannedHook,
} from '../../model/hooks/choose.ts';
import { isFinished } from '../../model/hooks/hook.ts';
import type { Environment } from '../../model/planning/environment.ts';
import type { Spec } from '../../model/spec.ts';
import { membersOf, specFor } from '../../model/stuck/group.ts';
import { doc } from '../archive/archive.ts';
import type { ActivityContext } from '../dependencies.ts';

function unfinishedDoc({ config }: ActivityContext, spec: Spec) {
  const { cluster, name } = placeholdersOf(config, spec);
  return doc<string[]>('unfinished-hooks', `hooks/${encodeURIComponent(cluster)}/${name}`);
}

export async function planHooks(context: ActivityContext, env: Environment) {
  const { archive, config } = context;
  const chosen = [];
  for (const member of membersOf(env)) {
    const { spec, namespaces } = member;
    const mayBeOwed =
      namespaces.length === 0 && candidateHooks(config, spec).some((it) => it.selector ?? it.job);
    const unfinished = mayBeOwed ? await archive.find(unfinishedDoc(context, spec)) : [];
    chosen.push(chooseHooks(config, member, unfinished));
  }
  return {
    hooks: chosen.flatMap(({ hooks }) => hooks),
    leftOut: chosen.flatMap(({ leftOut }) => leftOut),
    notChecked: chosen.flatMap(({ notChecked }) => notChecked),
  };
}

export async function rememberUnfinishedHooks(
  context: ActivityContext,
  spec: Spec,
  planned: PlannedHook[],
  ledger: Ledger,
): Promise<void> {
  if (!ledger.hasActed && ledger.hooks.size === 0) return;
  const remembered = planned.filter((hook) => hook.remembered);
  for (const [environment, hooks] of Map.groupBy(remembered, (hook) => hook.environment)) {
    const unfinished = hooks
      .filter((hook) => !isFinished(ledger.hooks.get(targetOfHook(hook).uid)))
      .map(({ name }) => name);
    const document = unfinishedDoc(context, specFor(spec, environment));
    if (unfinished.length > 0) await context.archive.write(document, unfinished);
    else await context.archive.store.delete(document.key);
  }
}
