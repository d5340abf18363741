import { workflowInfo } from '@temporalio/workflow';

/** Well below where Temporal starts to warn, and short enough to replay at once. */
const MOST_HISTORY_EVENTS = 1000;

/** Whether it is time to continue as new. */
export function isHistoryLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength >= MOST_HISTORY_EVENTS;
}
