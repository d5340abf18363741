// What the package exports. Loading it loads no dependency.
export { UnwindClient, type ClientOptions, type Run } from './client.ts';
export { Problem } from './problem.ts';
export { Unreachable } from './transport.ts';
export { hasEnded, type RunState } from '../model/run-state.ts';
export type { Approval } from '../model/approval.ts';
export type { Plan } from '../model/plan.ts';
export type { Receipt } from '../model/receipt.ts';
export type { Report } from '../model/report/report.ts';
export type { Hold, RunEvent, Teardown } from '../model/run.ts';
