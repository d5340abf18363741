// What every provider must do. It needs no Kubernetes and no Temporal.
import { PROVIDERS } from '../../../activities/providers/index.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { WRITE_FAULTS } from '../../../infra/lab/providers/fixture.ts';
import { FIXTURES } from '../../../infra/lab/providers/index.ts';
import { signal } from '../../support/cloud-driver.ts';
import { contractCase, labels, standing } from '../../support/contract.ts';
import { scopeOf } from '../../support/exposures.ts';

const toDelete = ({ findings }) => findings.filter(({ decision }) => decision === 'delete');
const resourcesOf = (findings) =>
  findings.flatMap(({ resource, contents = [] }) => [resource, ...contents]);
const uids = (resources) => new Set(resources.map(({ uid }) => uid));

/** A deletion that runs in the background leaves a memo, and has no effect until it has ended. */
function seeThrough(listing, finding) {
  let { memo } = finding;
  return eventually('the deletion to end', async () => {
    const outcome = await listing.apply({ ...finding, memo }, signal).catch(() => 'failed');
    memo = { ...memo, ...outcome.memo };
    return !outcome.memo;
  });
}

test('every provider has a fixture in infra/lab/providers', () => {
  expect(Object.keys(FIXTURES).toSorted()).toEqual(PROVIDERS.map(({ id }) => id).toSorted());
});

describe.each(PROVIDERS)('$id', ({ id, resources, dns }) => {
  let fixture;
  beforeAll(async () => {
    fixture = await FIXTURES[id]();
    Object.assign(process.env, fixture.env);
  });
  afterAll(() => fixture.stop());

  const subjects = [...(resources ? ['balancer', 'disk'] : []), ...(dns ? ['record'] : [])];
  describe.each(subjects)('%s', (subject) => {
    let run, neighbour;
    beforeEach(async () => {
      run = await contractCase(fixture, subject);
      neighbour = await run.make('pr-12');
    });
    const expectWhole = async (things) => expect(await standing(things)).toEqual(labels(things));

    test("neighbours survive: a longer name's, an abandoned one's and another cluster's", async () => {
      const ours = await run.make('pr-1');
      const abandoned = await run.make('pr-100', { ownerIsGone: true });
      const namesake = await (await contractCase(fixture, subject)).make('pr-1');
      const planned = resourcesOf(toDelete(await run.observe()));
      const faults = WRITE_FAULTS.map((fault) => fixture.failWrite(fault));

      // A provider may leave a failed write for the step to repeat.
      for (const _ of faults) await run.finish().catch(() => {});
      for (const fault of faults) fault.remove();
      const left = await run.finish();

      expect(new Set(planned.map(({ cloudId, name }) => cloudId ?? name))).toEqual(
        new Set(ours.things.map((thing) => thing.id)),
      );
      expect([left, run.failures(), await standing(ours.things)]).toEqual([[], [], []]);
      expect(faults[0].hits()).toBeGreaterThan(0);
      await expectWhole([...neighbour.things, ...abandoned.things, ...namesake.things]);
    });

    test('unknown is not gone, whichever read is denied', async () => {
      await run.make('pr-1');
      const { findings: remembered } = await run.observe();
      const tracked = resourcesOf(toDelete({ findings: remembered }));
      // No rule finds them in this scope, so each is also asked for by its id.
      const elsewhere = scopeOf([], { tracked });
      let denied = 0;

      for (const scope of [{ ...run.scope, remembered, tracked }, elsewhere]) {
        for (let nth = 1, hit = true; hit; nth++) {
          const fault = fixture.denyRead(nth);
          const seen = await run.cloud.observe(scope, signal).catch(() => undefined);
          fault.remove();
          hit = fault.hits() > 0;
          denied += fault.hits();
          if (hit && !seen) continue;
          // It may go on without an answer, if it says what it could not check.
          const unknown = tracked.filter(({ uid }) => !seen.alive.has(uid));
          const unsaid = unknown.filter(({ name }) => !seen.notChecked.join().includes(name));
          expect([nth, seen.absent, hit ? unsaid : unknown]).toEqual([nth, new Set(), []]);
        }
      }
      expect(denied).toBeGreaterThan(1);
    });

    test('a listing with a denied read is never a shorter one', async () => {
      await run.make('pr-1');
      const whole = uids(resourcesOf((await run.cloud.observe(run.scope, signal)).findings));

      for (let nth = 1, hit = true; hit; nth++) {
        const fault = fixture.denyRead(nth);
        const seen = await run.cloud.observe(run.scope, signal).catch(() => undefined);
        fault.remove();
        hit = fault.hits() > 0;
        expect([nth, seen ? uids(resourcesOf(seen.findings)) : whole]).toEqual([nth, whole]);
      }
    });

    test('a replacement of the same name survives a deletion that was decided earlier', async () => {
      const ours = await run.make('pr-1');
      const earlier = await run.observe();
      const replacements = await ours.replace();

      // Twice, since one deletion may clear the way for another.
      for (const finding of [...toDelete(earlier), ...toDelete(earlier)])
        await seeThrough(earlier, finding);

      expect(toDelete(earlier)).not.toEqual([]);
      await expectWhole([...replacements, ...neighbour.things]);
    });

    test('a deletion can be repeated, and the provider then says that it is gone', async () => {
      const ours = await run.make('pr-1');
      const earlier = await run.observe();
      const tracked = resourcesOf(toDelete(earlier));
      await run.finish();

      for (const finding of toDelete(earlier))
        expect(await earlier.apply(finding, signal)).toBe('done');

      run.scope.tracked = tracked;
      expect((await run.observe()).absent).toEqual(uids(tracked));
      expect(await standing(ours.things)).toEqual([]);
      await expectWhole(neighbour.things);
    });

    test('what is retained stays with a reason, whatever is approved', async () => {
      const [retained] = (await run.make('pr-1', { retained: true })).things;

      run.approve(await run.finish());
      const left = await run.finish();

      expect(left.find(({ resource }) => resource.cloudId === retained.id)).toMatchObject({
        decision: expect.stringMatching(/keep|refuse/),
        reason: expect.stringMatching(/retain|stays/),
      });
      await expectWhole([retained, ...neighbour.things]);
    });
  });

  if (!resources) return;
  test("a disk that was made for another namespace waits for a person, though it is a volume's", async () => {
    const run = await contractCase(fixture, 'disk');
    const neighbour = await run.make('pr-12');
    const { things, volumes } = await run.make('staging', { ownerIsGone: true });
    const claim = { namespace: 'pr-1', name: 'borrowed' };
    run.scope.volumes.push({ ...volumes[0], name: 'borrowed', decision: 'goes', claim });

    const left = await run.finish();

    expect(await standing(things)).toEqual(labels(things));
    // The gate holds the volume back too, since its driver would delete the disk.
    expect(left).toMatchObject([
      {
        reason: expect.stringMatching(/made for (the )?namespace staging/),
        needs: { kind: 'delete-unproven', gate: true },
      },
    ]);
    run.approve(left);
    await run.finish();
    expect(await standing([...things, ...neighbour.things])).toEqual(labels(neighbour.things));
  });
});
