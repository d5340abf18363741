import { BadInput } from '../../model/errors.ts';
import type { CsvTable, ReportQuery } from '../../model/report/report.ts';
import { drawReport } from '../draw/report.ts';
import { show } from '../output.ts';
import { withSession, type SessionOptions } from '../session.ts';

type ReportOptions = SessionOptions & ReportQuery & { table?: CsvTable; all?: boolean };

export async function report(options: ReportOptions): Promise<void> {
  const { since, until, cluster, table, output, all } = options;
  if (table && output !== 'csv') throw new BadInput('--table: needs -o csv');
  const query = { since, until, cluster };
  await withSession(options, 'read', async ({ api }) => {
    if (output === 'csv') process.stdout.write(await api.reportCsv({ ...query, table }));
    else show(options, await api.report(query), (found) => drawReport(found, all));
  });
}
