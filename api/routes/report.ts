import { z } from 'zod';
import { CSV_TABLES, Report, ReportQuery } from '../../model/report/report.ts';
import { reportOf } from '../../model/report/totals.ts';
import { reportCsv } from '../report/csv.ts';
import { selectTeardowns } from '../report/select.ts';
import type { ApiContext } from '../runs/context.ts';
import { viewers, type App } from './route.ts';

const Query = ReportQuery.extend({
  format: z.enum(['json', 'csv']).optional().describe('Or send `Accept: text/csv`'),
  table: z.enum(CSV_TABLES).optional().describe('For CSV: the totals, or a row for each teardown'),
}).refine(({ format, table }) => !table || format === 'csv', {
  path: ['table'],
  error: 'needs format=csv',
});

const content = { 'application/json': { schema: Report }, 'text/csv': { schema: z.string() } };

export function reportRoutes(app: App, context: ApiContext): void {
  app.get(
    '/v1/report',
    {
      config: viewers,
      schema: {
        summary: 'Get the totals of the teardowns requested in a period',
        querystring: Query,
        response: { 200: { content } },
      },
    },
    async ({ query: { format, table = 'totals', ...query }, headers, principal }, reply) => {
      const selection = await selectTeardowns(context, principal, query);
      const isCsv = format ? format === 'csv' : headers.accept?.startsWith('text/csv');
      if (!isCsv) return reportOf(selection);
      reply.type('text/csv; charset=utf-8');
      reply.header('content-disposition', `attachment; filename="unwind-${table}.csv"`);
      return reportCsv(selection, table);
    },
  );
}
