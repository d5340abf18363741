import { Option, type Command } from 'commander';
import { withTarget } from '../commands/options.ts';
import { outputOption, type OutputOptions } from '../output.ts';
import type { PruneFlags } from './prune.ts';

const FILE = 'the output of `pulumi stack export` or `terraform state pull`; - reads stdin';

export function registerState(program: Command): void {
  const state = program
    .command('state')
    .description('repair Pulumi, Terraform or OpenTofu state after a cluster is gone');

  state
    .command('dependents')
    .description('list what depends on a resource or provider, in a safe deletion order')
    .argument('<file>', FILE)
    .argument('<address>', 'a URN, a Terraform address, or a short name that is unambiguous')
    .addOption(outputOption('mermaid'))
    .action(async (file: string, address: string, options: OutputOptions) => {
      const { showDependents } = await import('./dependents.ts');
      await showDependents(file, address, options);
    });

  withTarget(state.command('prune'))
    .description('write a state without what is gone and what lived inside it')
    .argument('<file>', FILE)
    .option(
      '--gone <address>',
      'a resource or provider that you know is gone; may be repeated',
      (address: string, earlier?: string[]) => [...(earlier ?? []), address],
    )
    .option('--teardown <id>', "remove what this teardown's receipt proves gone")
    .addOption(
      new Option('--receipt <file>', 'the same, from a saved receipt').conflicts('teardown'),
    )
    .option('--out <file>', 'where to write the result; without it, only show the change')
    .option('--allow-protected', 'also remove resources that Pulumi marks as protected')
    .action(async (file: string, flags: PruneFlags) => {
      const { pruneFile } = await import('./prune.ts');
      await pruneFile(file, flags);
    });
}
