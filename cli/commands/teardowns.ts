import type { Command } from 'commander';
import { withSpec, withTarget } from './options.ts';

const changes = () => import('../actions/change.ts');
const ID = "a teardown's id, or an environment's name";
const WAIT = 'follow it to its end';

export function registerTeardowns(program: Command): void {
  withTarget(withSpec(program.command('plan')), 'mermaid')
    .description('show what would go, in what order, what stays, and why')
    .action(async (name, options) => (await import('../actions/plan.ts')).plan(name, options));

  withTarget(withSpec(program.command('down')))
    .description('tear an environment down, and follow it')
    .option('-y, --yes', 'do not ask before starting; this never answers an approval')
    .option('--wait', 'wait for approvals even with no terminal')
    .option('--no-wait', 'return once it has started')
    .action(async (name, options) => (await import('../actions/down.ts')).down(name, options));

  const decisions = {
    approve: 'allow what an approval asks',
    deny: 'refuse what an approval asks',
  };
  for (const decision of ['approve', 'deny'] as const) {
    withTarget(program.command(decision))
      .description(decisions[decision])
      .argument('<id>', "a teardown's or hold's id, or an environment's name")
      .argument('[approval]', "the approval's id or kind, if several are pending")
      .requiredOption('--reason <text>', 'why; it goes on the receipt')
      .option('--wait', WAIT)
      .action(async (id, approval, options) =>
        (await changes()).decide(decision, id, approval, options),
      );
  }

  withTarget(program.command('cancel'))
    .description("stop a teardown's further deletes")
    .argument('<id>', ID)
    .option('--if-running', "by the environment's name; succeed if it has no running teardown")
    .option('--cluster <name>', "with --if-running (default: the server's only one)")
    .option('--wait', WAIT)
    .action(async (id, options) => (await changes()).cancel(id, options));

  withTarget(program.command('restore'))
    .description('recreate what a teardown deleted, from its snapshot')
    .argument('<id>', ID)
    .option('--wait', `${WAIT} (the default)`)
    .option('--no-wait', 'return once it has started')
    .action(async (id, options) => (await changes()).restore(id, options));
}
