import { ActivityFailure, continueAsNew, defineSignal, setHandler } from '@temporalio/workflow';
import { COMMENT_SIGNAL } from './contract.ts';
import { isHistoryLong } from './runtime/history.ts';
import { sending } from './runtime/proxies.ts';

/**
 * Brings the comment on one pull request up to date, and again if a teardown signals meanwhile.
 * Its workflow id follows from the pull request, so two teardowns cannot each post a comment.
 */
export async function pullRequestComment(url: string): Promise<void> {
  let outdated = true;
  setHandler(defineSignal(COMMENT_SIGNAL), () => void (outdated = true));
  while (outdated) {
    if (isHistoryLong()) await continueAsNew<typeof pullRequestComment>(url);
    outdated = false;
    await sending.updateComment(url).catch((error: unknown) => {
      if (!outdated || !(error instanceof ActivityFailure)) throw error;
    });
  }
}
