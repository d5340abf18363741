import { describeRelease } from '../../../model/describe.ts';
import type { PlannedRelease } from '../../../model/plan.ts';
import { Listing, Thing } from '../parts.tsx';

/** The plan's objects, under the Helm releases that installed them. */
export function Releases({ releases }: { releases: PlannedRelease[] }) {
  return (
    <>
      {releases.map((release) => (
        <Listing
          key={`${release.namespace}/${release.name}`}
          title={describeRelease(release)}
          items={[...release.objects, ...release.kept]}
        >
          {(one) => (
            <Thing of={one} note={release.kept.includes(one) ? 'It is kept.' : undefined} />
          )}
        </Listing>
      ))}
    </>
  );
}
