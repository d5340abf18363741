import { Option, type Command } from 'commander';
import { outputOption } from '../output.ts';
import { positiveInteger } from './options.ts';

const actions = () => import('../actions/sweep.ts');

export function registerSweeps(program: Command): void {
  const reviewed = new Option('--reviewed <id>', "run exactly a refused sweep's or dry run's list");
  program
    .command('sweep')
    .description('tear down the environments that have expired')
    .option('--dry-run', 'only list them')
    .addOption(reviewed.conflicts('dryRun'))
    .option('--wait', 'follow it to its end (the default)')
    .option('--no-wait', 'return once it has started')
    .addOption(outputOption())
    .action(async (options) => (await actions()).sweep(options));

  program
    .command('sweeps')
    .description('list sweeps, newest first, or show one')
    .argument('[id]', "a sweep's id")
    .option('--limit <count>', 'how many to list, up to 200', positiveInteger, 20)
    .option('--after <id>', 'start after this one')
    .addOption(outputOption())
    .action(async (id, options) => (await actions()).sweeps(id, options));

  const kind = new Option('--kind <kind>', 'which is meant, if both have this name');
  program
    .command('extend')
    .description("postpone an environment's expiry")
    .argument('<name>', "a namespace's name, or a managed cluster's")
    .argument('<duration>', 'by how long, such as 2d')
    .option('--cluster <name>', "a cluster, or account:name (default: the server's only one)")
    .addOption(kind.choices(['namespace', 'cluster']))
    .addOption(outputOption())
    .action(async (name, by, options) => (await actions()).extend(name, by, options));
}
