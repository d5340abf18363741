import { describe, describeRelease } from '../../model/describe.ts';
import type { Plan } from '../../model/plan.ts';
import type { Named } from '../../model/resource.ts';
import { clean, paint, type Style } from '../output.ts';
import { firstFew, indent, section } from './parts.ts';

/** Each Helm release, with the objects that go or stay. */
export function drawReleases({ releases = [] }: Plan, most?: number): string[] {
  const lines = (verb: string, style: Style, items: Named[]) =>
    firstFew(
      items,
      (item) => item,
      (item) => [`${paint(style, verb.padEnd(6))} ${clean(describe(item))}`],
      most,
    );
  return releases.flatMap((release) =>
    section(
      clean(describeRelease(release)),
      indent(
        [...lines('delete', 'red', release.objects), ...lines('keep', 'green', release.kept)],
        1,
      ),
    ),
  );
}
