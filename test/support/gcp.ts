// Google Cloud's stand-in, for tests that run the provider in their own process.
import { googleFor } from '../../activities/providers/gcp/api.ts';
import { GcpConnection } from '../../activities/providers/gcp/connection.ts';
import { startGcp, type LabGcp } from '../../infra/lab/gcp/index.ts';

/** A test with a project of its own. */
export function gcpTest(name: string, body: (gcp: LabGcp) => Promise<void>) {
  // oxlint-disable-next-line jest/valid-title, jest/expect-expect -- both are the caller's
  test(name, async () => {
    const gcp = await startGcp();
    try {
      await body(gcp);
    } finally {
      await gcp.stop();
    }
  });
}

export const googleOf = (gcp: LabGcp, more = {}) =>
  googleFor(new GcpConnection('g', { ...gcp.account, ...more }), new AbortController().signal);
