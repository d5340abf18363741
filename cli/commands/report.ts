import { Option, type Command } from 'commander';
import { withTarget } from './options.ts';

export function registerReport(program: Command): void {
  const table = new Option(
    '--table <table>',
    'with -o csv: the totals, or a row for each teardown',
  );
  withTarget(program.command('report'), 'csv')
    .description('sum up what the teardowns of a period did')
    .option('--since <time>', 'a duration back from now, a date in UTC, or a time', '30d')
    .option('--until <time>', 'likewise; a date includes that day (default: now)')
    .option('--cluster <name>', "only this cluster's")
    .addOption(table.choices(['totals', 'teardowns']))
    .option('--all', 'show every item of a long list')
    .action(async (options) => (await import('../actions/report.ts')).report(options));
}
