/** What the code host said of a pull request just now. */
export type PullRequestState =
  | { state: 'open'; url: string }
  | { state: 'closed' | 'merged'; url: string; closedAt?: string }
  /** With no `url`, the annotation names nothing that Unwind may ask about. */
  | { state: 'unknown'; url?: string; reason: string };
