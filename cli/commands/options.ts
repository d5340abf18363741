import { InvalidArgumentError, Option, type Command } from 'commander';
import { outputOption } from '../output.ts';

const NOT_WITH_STUCK =
  'file namespace selector mode planId deleteCluster confirm orphans helmHooks mustExist'.split(
    ' ',
  );

/** The flags of a command that can also run with no server. */
export function withTarget(command: Command, ...formats: string[]): Command {
  return command
    .addOption(
      new Option('--context <name>', 'use this kube context directly, with no server')
        .argParser(once)
        .conflicts('cluster'),
    )
    .option('--kubeconfig <file>', 'with --context (default: KUBECONFIG or ~/.kube/config)')
    .addOption(new Option('-c, --config <file>').hideHelp().argParser(needsServer))
    .addOption(outputOption(...formats));
}

/** A flag for each field of a spec. */
export function withSpec(command: Command): Command {
  const namespaces = (value: string, earlier: string[] = []) => [...earlier, ...value.split(',')];
  return command
    .argument('[name]', "the environment's name, and by default its namespace")
    .option('-f, --file <file>', 'read the spec from a YAML file, or - for stdin', once)
    .option('--cluster <name>', "a cluster, or account:name (default: the server's only one)", once)
    .option('-n, --namespace <name>', 'a namespace; repeat it, or separate with commas', namespaces)
    .option('-l, --selector <selector>', 'add what matches these labels', once)
    .option('--finalizer-timeout <duration>', 'how long a controller gets (default: 5m)')
    .addOption(
      new Option('--mode <mode>', 'drain leaves plain objects').choices(['delete', 'drain']),
    )
    .option('--no-helm-hooks', "do not run the Helm releases' delete hooks")
    .option('--must-exist', 'refuse, and run no hook, if nothing of the environment is found')
    .option('--plan-id <id>', 'delete only what this plan listed')
    .option('--delete-cluster', 'delete the cluster too; needs --confirm')
    .option('--confirm <cluster>', "the cluster's name, typed again")
    .option('--orphans', 'remove only cloud resources whose owner no longer exists')
    .addOption(
      new Option('--stuck', 'finish every namespace that is Terminating').conflicts(NOT_WITH_STUCK),
    )
    .option('--all', 'show every step of a long plan');
}

/** Otherwise the hint would be "Did you mean --confirm?". */
function needsServer(): never {
  throw new InvalidArgumentError(
    'This command reads no config. For its hooks and clouds, start `unwind serve --config FILE`.',
  );
}

/** A second `-l` would replace the first, and so widen what is deleted. */
function once(value: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError('The flag may be given only once.');
  return value;
}

export function positiveInteger(value: string): number {
  if (/^[1-9]\d{0,8}$/.test(value)) return Number(value);
  throw new InvalidArgumentError('It must be a whole number above zero.');
}
