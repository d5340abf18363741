import { count, shorten } from '../text.ts';
import type { Event } from './event.ts';

/** Slack refuses a section of more than 3,000 characters, and escaping can make five of one. */
const MOST_CHARACTERS = 2900;
const MOST_LINES = 15;

/**
 * An incoming webhook's body. Text from outside goes only into plain-text blocks, with the three
 * control characters escaped, so it can neither mention anyone nor pose as a link.
 */
export function slackMessage(event: Event) {
  const { title, lines, action } = wordsFor(event);
  const plain = (text: string) => ({
    type: 'section',
    text: { type: 'plain_text', text: escape(text), emoji: false },
  });
  const link = `<${escape(event.data.url).replaceAll('|', '%7C')}|${action}>`;
  return {
    text: escape(title),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      plain(title),
      plain(lines.map((line) => shorten(line.replace(/\s+/g, ' '), 600)).join('\n')),
      { type: 'section', text: { type: 'mrkdwn', text: link, verbatim: true } },
    ],
  };
}

function escape(text: string): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return shorten(escaped, MOST_CHARACTERS);
}

function wordsFor({ type, data }: Event): { title: string; lines: string[]; action: string } {
  if (type === 'approval.needed') {
    const opening = data.reminder > 0 ? 'Still waiting for approval' : 'Approval needed';
    return {
      title: `${opening}: ${data.name} on ${data.cluster}`,
      lines: [
        `${data.kind}: ${data.summary}`,
        ...startAndEnd(data.reason),
        ...firstFew(data.leaks.map((leak) => `Would be left behind: ${leak}`)),
        `Requested by ${data.requestedBy}.`,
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
