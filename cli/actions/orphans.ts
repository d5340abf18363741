import { formatDuration } from '../../model/duration.ts';
import type { OrphanReport } from '../../model/orphans.ts';
import { describe } from '../../model/resource.ts';
import { clusterLabel } from '../../model/spec.ts';
import { count } from '../../model/text.ts';
import { bullets, indent, prose, section, shellWord } from '../draw/parts.ts';
import { announceWait, clean, paint, show, type OutputOptions } from '../output.ts';
import { withSession } from '../session.ts';

export function orphans(
  options: OutputOptions & { cluster?: string; account?: string },
): Promise<void> {
  const { cluster, account } = options;
  return withSession(options, 'plan', async ({ api }) => {
    show(
      options,
      await api.orphans({ cluster, account }).finally(announceWait('Searching…')),
      draw,
    );
  });
}

function draw({ items, plans, notChecked }: OrphanReport): string[] {
  const drawItem = (item: OrphanReport['items'][number]) => {
    const age = item.createdAt
      ? `${formatDuration(Date.now() - Date.parse(item.createdAt))} old`
      : 'age unknown';
    return [
      `${clean(describe(item))}  ${paint('yellow', age)}`,
      ...indent(prose(item.evidence, 'dim')),
    ];
  };
  const clusters = plans.flatMap(({ cluster, planId }) => {
    const label = clusterLabel(cluster);
    const command = `unwind down orphans --cluster ${shellWord(label)} --orphans --plan-id ${planId}`;
    return section(label, [
      ...items.filter((item) => item.cluster === label).flatMap(drawItem),
      `To remove them, after approval: ${paint('cyan', command)}`,
    ]);
  });
  return [
    paint('bold', `Found ${count(items.length, 'orphan')}.`),
    ...clusters,
    ...section('Not checked', bullets(notChecked)),
  ];
}
