import { formatDuration } from '../../model/duration.ts';
import type { StuckReport } from '../../model/stuck/report.ts';
import { count, listOf } from '../../model/text.ts';
import { paint } from '../output.ts';
import { drawFacts, field, wrapped } from './approval.ts';
import { bullets, section } from './parts.ts';

/** `next` is the command that adopts them. */
export function drawStuck(report: StuckReport, next: string): string[] {
  const { causes, namespaces, unreachable, notChecked } = report;
  const clusters = new Set([...namespaces, ...unreachable].map(({ cluster }) => cluster));
  const on = (cluster: string) => (clusters.size > 1 ? ` on ${cluster}` : '');
  const ages = new Map(
    namespaces.map(({ cluster, name, terminatingSince }) => [
      `${cluster}/${name}`,
      formatDuration(Math.max(0, Date.now() - Date.parse(terminatingSince))),
    ]),
  );
  const groups = causes.flatMap((cause) => {
    const { cluster, title, kind, reason } = cause;
    const names = cause.namespaces.map((name) => `${name} (${ages.get(`${cluster}/${name}`)})`);
    const heading = `${title}: ${count(names.length, 'namespace')}${on(cluster)}`;
    const facts = drawFacts(cause);
    return [
      '',
      paint(cause.cause === 'in-progress' ? 'bold' : ['bold', 'yellow'], heading),
      ...field('Namespaces', wrapped(names.join(', '))),
      ...(kind || cause.targets.length > 0 ? facts : field('Reason', wrapped(reason))),
    ];
  });
  const covered = Map.groupBy(namespaces, ({ teardownId }) => teardownId);
  const running = [...covered].flatMap(([id, all]) =>
    id ? `${id} covers ${listOf(all.map(({ name }) => name))}.` : [],
  );
  return [
    paint('bold', headline(report)),
    ...groups,
    ...section('Running teardowns', bullets(running)),
    ...section('Not checked', bullets(notChecked)),
    ...section(
      'Clusters that could not be listed',
      bullets(unreachable.map(({ cluster, message }) => `${cluster}: ${message}`)),
      ['bold', 'red'],
    ),
    ...(covered.has(undefined)
      ? ['', paint('dim', `To finish them, with one approval for each cause: ${next}`)]
      : []),
  ];
}

function headline({ namespaces, causes, unreachable }: StuckReport): string {
  const where = unreachable.length > 0 ? ' in the clusters that answered' : '';
  if (namespaces.length === 0) return `No namespace is Terminating${where}.`;
  const subject = count(namespaces.length, 'namespace is', 'namespaces are');
  return `${subject} Terminating${where}, with ${count(causes.length, 'cause')}.`;
}
