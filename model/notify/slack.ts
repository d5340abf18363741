import { describeDenial } from '../describe.ts';
import { count } from '../text.ts';
import type { Event } from './event.ts';
import { decisionBlocks } from './slack-approval.ts';
import { composeMessage, type Words } from './slack-blocks.ts';

const MOST_LINES = 15;

/** An incoming webhook's body. */
export function slackMessage(event: Event, { buttons = false } = {}) {
  const controls = buttons && event.type === 'approval.needed' ? decisionBlocks(event.data) : [];
  return composeMessage({ ...wordsFor(event), url: event.data.url }, controls);
}

function wordsFor({ type, data }: Event): Omit<Words, 'url'> {
  if (type === 'approval.needed') {
    const opening = data.reminder > 0 ? 'Still waiting for approval' : 'Approval needed';
    return {
      title: `${opening}: ${data.name} on ${data.cluster}`,
      lines: [
        `${data.kind}: ${data.summary}`,
        ...startAndEnd(data.reason),
        `Requested by ${data.requestedBy}.`,
      ],
      warnings: [
        ...(data.deniedBefore ? [describeDenial(data.deniedBefore)] : []),
        ...firstFew(data.leaks.map((leak) => `Would be left behind: ${leak}`)),
      ],
      action: 'Review and decide',
    };
  }
  if (type === 'teardown.ended') {
    return {
      title: `Teardown ${data.state}: ${data.name} on ${data.cluster}`,
      lines: [data.message, `Requested by ${data.requestedBy}.`],
      action: 'See the receipt',
    };
  }
  if (type === 'environments.expiring') {
    const each = data.environments.map(
      ({ name, cluster, expiresAt }) => `${name} on ${cluster} expires at ${expiresAt}`,
    );
    return {
      title: `${count(each.length, 'environment')} will expire soon`,
      lines: [...firstFew(each), 'To keep one for longer: unwind extend NAME 2d'],
      action: 'See the sweep',
    };
  }
  const unfinished = data.expired.filter(({ state }) => state !== 'completed');
  const each = [
    ...unfinished.map(
      ({ name, cluster, state }) => `${name} on ${cluster}: ${state ?? 'not started'}`,
    ),
    ...data.skipped.map(({ name, cluster, reason }) => `Skipped ${name} on ${cluster}: ${reason}`),
  ];
  return {
    title: `Sweep ${data.state}`,
    lines: [data.message, ...firstFew(each)],
    action: 'See the sweep',
  };
}

/** A reason's further lines quote a hook's output, of which the end says most. */
function startAndEnd(reason: string): string[] {
  const [sentence = '', ...quoted] = reason.split('\n');
  return [sentence, ...quoted.slice(-3)];
}

function firstFew(lines: string[]): string[] {
  const rest = lines.length - MOST_LINES;
  return rest > 0 ? [...lines.slice(0, MOST_LINES), `… and ${rest} more`] : lines;
}
