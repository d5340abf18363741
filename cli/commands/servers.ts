import { Option, type Command } from 'commander';
import { outputOption } from '../output.ts';
import type { ServeOptions } from '../serve.ts';

const SERVERS = [
  ['serve', 'both', 'run the API, a worker and, unless the config names one, Temporal'],
  ['api', 'api', 'run the API alone'],
  ['worker', 'worker', 'run a worker alone'],
  [
    'guard',
    'guard',
    'run the admission webhook alone, which keeps controllers in use from being removed',
  ],
] as const;

export function registerServers(program: Command): void {
  for (const [name, part, description] of SERVERS) {
    const config = new Option('-c, --config <file>', 'the config file');
    program
      .command(name)
      .description(description)
      .addOption(config.env('UNWIND_CONFIG').default('unwind.yaml'))
      .addOption(outputOption())
      .action(async (options: ServeOptions) => {
        const { serve, serveGuard } = await import('../serve.ts');
        await (part === 'guard' ? serveGuard(options) : serve(part, options));
      });
  }
}
