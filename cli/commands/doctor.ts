import { Option, type Command } from 'commander';
import { outputOption } from '../output.ts';
import type { ServeOptions } from '../serve.ts';

export function registerDoctor(program: Command): void {
  const config = new Option('-c, --config <file>', 'the config file');
  program
    .command('doctor')
    .description('check the config, each connection and each permission needed')
    .addOption(config.env('UNWIND_CONFIG').default('unwind.yaml'))
    .addOption(outputOption())
    .action(async (options: ServeOptions) => {
      const { doctor } = await import('../doctor.ts');
      await doctor(options);
    });
}
