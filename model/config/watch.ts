import { z } from 'zod';
import { Duration, PlainName } from '../fields.ts';
import { Selector } from './janitor.ts';

/** Which deletions, begun by someone else, Unwind finishes unasked. */
export const WatchSettings = z.strictObject({
  clusters: z.array(PlainName).min(1, 'must name a cluster'),
  selector: Selector.optional(),
  /** How long a deletion gets by itself. */
  after: Duration.default('5m'),
  /** How long a controller gets, from its object's deletion. Default: `after`. */
  finalizerTimeout: Duration.optional(),
});
export type WatchSettings = z.infer<typeof WatchSettings>;
