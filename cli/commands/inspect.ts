import { Option, type Command } from 'commander';
import { outputOption } from '../output.ts';

export function registerInspections(program: Command): void {
  program
    .command('why')
    .description('explain why a namespace is stuck; read-only, and needs no server')
    .argument('[namespace]')
    .option('-A, --all-namespaces', 'list every Terminating namespace, grouped by cause')
    .addOption(
      new Option('--cluster <name>', 'with -A: ask the server about this cluster').conflicts([
        'context',
        'kubeconfig',
        'config',
      ]),
    )
    .option('--context <name>', "a kube context (default: the kubeconfig's current one)")
    .option('--kubeconfig <file>', 'default: KUBECONFIG or ~/.kube/config')
    .option('--config <file>', 'an unwind.yaml whose controllers extend the catalogue')
    .addOption(outputOption())
    .action(async (name, options) =>
      options.allNamespaces
        ? (await import('../actions/why-all.ts')).whyAll(name, options)
        : (await import('../actions/why.ts')).why(name, options),
    );

  program
    .command('orphans')
    .description('list cloud resources whose owner no longer exists; read-only')
    .option('--cluster <name>', "only this cluster's, or account:name")
    .option('--account <name>', "only this account's")
    .addOption(outputOption())
    .action(async (options) => (await import('../actions/orphans.ts')).orphans(options));
}
