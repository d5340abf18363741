// Commands import their work only when they run, so that help and quick commands start fast.
import { Command, CommanderError } from 'commander';
import manifest from '#package' with { type: 'json' };
import { messageOf } from '../model/errors.ts';
import { registerDoctor } from './commands/doctor.ts';
import { registerGkeToken } from './commands/gke-token.ts';
import { registerHolds } from './commands/holds.ts';
import { registerInspections } from './commands/inspect.ts';
import { registerReads } from './commands/reads.ts';
import { registerReport } from './commands/report.ts';
import { registerServers } from './commands/servers.ts';
import { registerSweeps } from './commands/sweeps.ts';
import { registerTeardowns } from './commands/teardowns.ts';
import { EXIT, exitCodeOfError } from './exit.ts';
import { clean, note } from './output.ts';
import { registerState } from './state/command.ts';

const program = new Command('unwind')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('(add --help for usage)')
  .addHelpText(
    'after',
    '\nCommands reach the server at UNWIND_URL with UNWIND_TOKEN, or need none with --context.',
  )
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .exitOverride();

program.commandsGroup('Tear down:');
registerTeardowns(program);
registerSweeps(program);
program.commandsGroup('Inspect:');
registerReads(program);
registerReport(program);
registerInspections(program);
program.commandsGroup('Repair:');
registerHolds(program);
registerState(program);
program.commandsGroup('Run the service:');
registerServers(program);
registerDoctor(program);
registerGkeToken(program);
program.commandsGroup('Help:').helpCommand(true);

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  } else {
    note(`error: ${messageOf(error)}`.split('\n').map(clean));
    process.exitCode = exitCodeOfError(error);
  }
}

// An activity that outlasted a worker's shutdown must not keep the process alive.
for (const stream of [process.stdout, process.stderr]) {
  await new Promise((flushed) => stream.write('', flushed));
}
process.exit();
