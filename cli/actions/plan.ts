import { drawMermaid } from '../draw/mermaid.ts';
import { drawPlan } from '../draw/plan.ts';
import { EXIT } from '../exit.ts';
import { announceWait, paint, print, show } from '../output.ts';
import { onlyCluster, withSession, type SessionOptions } from '../session.ts';
import { readSpec, type SpecOptions } from '../spec.ts';

export type PlanOptions = SessionOptions & SpecOptions & { all?: boolean; stuck?: boolean };

export async function plan(name: string | undefined, options: PlanOptions): Promise<void> {
  if (options.stuck) return (await import('./plan-stuck.ts')).planStuck(name, options);
  const spec = await readSpec(name, options, onlyCluster);
  await withSession(options, 'plan', async ({ api }) => {
    const made = await api.makePlan(spec).finally(announceWait('Planning…'));
    const refused = made.refusals.length > 0;
    const next = `Nothing was changed. To delete only this, run the same command with down in place of plan, and add --plan-id ${made.id}`;
    const footer = refused || made.steps.length === 0 ? [] : ['', paint('dim', next)];
    if (options.output === 'mermaid') print(drawMermaid(made));
    else show(options, made, () => [...drawPlan(made, options.all), ...footer]);
    if (refused) process.exitCode = EXIT.refused;
  });
}
