import type { Command } from 'commander';
import { outputOption } from '../output.ts';

const changes = () => import('../actions/change.ts');

export function registerHolds(program: Command): void {
  program
    .command('hold')
    .description('stop a controller and lift its finalizers, after approval')
    .argument('<controller>', "the controller's name in the catalogue")
    .option('--cluster <name>', "the cluster (default: the server's only one)")
    .option('--duration <duration>', 'release it after this long (default: 1h)')
    .option('--wait', 'follow it until it is in place')
    .addOption(outputOption())
    .action(async (controller, options) => (await changes()).hold(controller, options));

  program
    .command('release')
    .description("put a hold's finalizers back, and start its controller")
    .argument('<id>', "the hold's id")
    .option('--wait', 'follow it to its end')
    .addOption(outputOption())
    .action(async (id, options) => (await changes()).release(id, options));
}
