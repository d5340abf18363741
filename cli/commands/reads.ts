import { Option, type Command } from 'commander';
import { END_STATES, OPEN_STATES } from '../../model/run-state.ts';
import { positiveInteger, withTarget } from './options.ts';

const reads = () => import('../actions/read.ts');

export function registerReads(program: Command): void {
  const kind = new Option('--kind <kind>', 'what to list').choices(['teardown', 'hold', 'restore']);
  const state = new Option('--state <state>', 'only those in this state');
  withTarget(program.command('list'))
    .description('list teardowns, newest first')
    .option('--name <name>', "only this environment's")
    .option('--cluster <name>', "only this cluster's")
    .option('--since <time>', 'only those requested since then: 7d, a date or a time')
    .addOption(state.choices([...OPEN_STATES, ...END_STATES]))
    .addOption(kind.default('teardown'))
    .option('--limit <count>', 'how many to list', positiveInteger, 50)
    .option('--after <id>', 'start after this one')
    .action(async (options) => (await reads()).list(options));

  withTarget(program.command('status'))
    .description('show a teardown, a hold or a restore')
    .argument('<id>', "its id, or an environment's name")
    .option('--wait', 'follow it to its end, and exit as down would')
    .action(async (id, options) => (await reads()).status(id, options));

  withTarget(program.command('approvals'))
    .description('show everything that waits for a person')
    .action(async (options) => (await reads()).approvals(options));

  withTarget(program.command('receipt'))
    .description('show what a teardown deleted, kept, forced and left behind')
    .argument('<id>', "its id, or an environment's name")
    .option('--all', 'show every item of a long list')
    .action(async (id, options) => (await reads()).receipt(id, options));
}
