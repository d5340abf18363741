import type { Environment } from '../planning/environment.ts';
import type { TaskPlan } from '../planning/planner.ts';
import type { Approvals } from './approvals.ts';
import type { Ledger } from './ledger.ts';

/** Everything that decides a teardown's next actions. */
export interface Situation {
  env: Environment;
  plan: TaskPlan;
  ledger: Ledger;
  approvals: Approvals;
  /** The worker's clock, which stamps the journal. Objects are aged by the API server's. */
  clock: number;
  giveUpMs: number;
  /** The UIDs of workloads that a hold keeps at zero. */
  stoppedByHolds?: ReadonlySet<string>;
}
