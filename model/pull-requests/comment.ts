// The comment on a pull request. Anyone may be able to read it, so it quotes no message, reason or
// object's name: those come from tenants and clusters, and are behind the link.
import { APPROVAL_KINDS, type ApprovalKind } from '../approval-kinds.ts';
import type { Config } from '../config/config.ts';
import { linkTo } from '../notify/event.ts';
import type { EndState } from '../run-state.ts';
import { count } from '../text.ts';

/** What the comment says of one environment's latest teardown. */
export interface TeardownStatus {
  teardownId: string;
  name: string;
  cluster: string;
  /** A drain leaves the environment standing, so its end must not read as a teardown's. */
  drain?: boolean;
  state: 'running' | 'awaiting-approval' | EndState;
  pending?: ApprovalKind[];
  removed?: number;
  /** How many things the receipt lists as left behind or as possible leaks. */
  left?: number;
}

const MOST_ENVIRONMENTS = 50;

const WORDS: Record<TeardownStatus['state'], { state: string; link: string }> = {
  running: { state: 'is running', link: 'Follow it' },
  'awaiting-approval': { state: 'is waiting for approval', link: 'Review and decide' },
  completed: { state: 'has completed', link: 'See the receipt' },
  incomplete: { state: 'is incomplete', link: 'See what is left, and why' },
  refused: { state: 'was refused, and changed nothing', link: 'See why' },
  cancelled: { state: 'was cancelled', link: 'See the receipt' },
  failed: { state: 'has failed', link: 'See why' },
};

export function commentText(
  config: Pick<Config, 'publicUrl' | 'listen'>,
  statuses: TeardownStatus[],
): string {
  const waits = ({ state }: TeardownStatus) => Number(state === 'awaiting-approval');
  const sorted = statuses.toSorted(
    (a, b) =>
      waits(b) - waits(a) || a.name.localeCompare(b.name) || a.cluster.localeCompare(b.cluster),
  );
  const rest = sorted.length - MOST_ENVIRONMENTS;
  return [
    '### Unwind',
    ...sorted.slice(0, MOST_ENVIRONMENTS).map((status) => paragraph(config, status)),
    ...(rest > 0 ? [`This comment leaves out ${count(rest, 'more environment')}.`] : []),
  ].join('\n\n');
}

function paragraph(
  config: Pick<Config, 'publicUrl' | 'listen'>,
  { teardownId, name, cluster, drain, state, pending = [], removed, left }: TeardownStatus,
): string {
  const words = WORDS[state];
  const asked = pending.map((kind) => `${APPROVAL_KINDS[kind].title} (${code(kind)})`);
  return [
    `The ${drain ? 'drain' : 'teardown'} of ${code(name)} on ${code(cluster)} **${words.state}**.`,
    asked.length > 0 && `It asks: ${asked.join('; ')}.`,
    removed && `It removed ${count(removed, 'resource')}.`,
    left && state !== 'refused' && `${count(left, 'resource')} may be left behind.`,
    `[${words.link}](${linkTo(config, 'teardowns', encodeURIComponent(teardownId))})`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Inside a code span on one line, neither host reads mentions, links, HTML or quick actions. */
function code(text: string): string {
  return `\`${text.replace(/[^\w.:()-]/g, '?')}\``;
}
