import { Option, type Command } from 'commander';
import { outputOption } from '../output.ts';
import type { ServeOptions } from '../serve.ts';

const SERVERS = [
  ['serve', 'both', 'run the API, a worker and, unless the config names one, Temporal'],
  ['api', 'api', 'run the API alone'],
  ['worker', 'worker', 'run a worker alone'],
] as const;

export function registerServers(program: Command): void {
  for (const [name, halves, description] of SERVERS) {
    const config = new Option('-c, --config <file>', 'the config file');
    program
      .command(name)
      .description(description)
      .addOption(config.env('UNWIND_CONFIG').default('unwind.yaml'))
      .addOption(outputOption())
      .action(async (options: ServeOptions) => {
        const { serve } = await import('../serve.ts');
        await serve(halves, options);
      });
  }
}
