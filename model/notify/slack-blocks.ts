// Text from outside goes only into plain-text blocks, with the three control characters escaped, so
// it can neither mention anyone nor pose as a link.
import { shorten } from '../text.ts';

/** Slack refuses a section of more than 3,000 characters, and escaping can make five of one. */
const MOST_CHARACTERS = 2900;

export interface Words {
  title: string;
  lines: string[];
  /** In a section of their own, so that long lines cannot crowd them out. */
  warnings?: string[];
  url: string;
  /** The text of the link. */
  action: string;
}

export function composeMessage(words: Words, controls: object[] = []) {
  const { title, lines, warnings = [], url, action } = words;
  const link = `<${escape(url).replaceAll('|', '%7C')}|${action}>`;
  return {
    ...textMessage(title),
    blocks: [
      ...[[title], lines, warnings].filter(({ length }) => length > 0).map(section),
      { type: 'section', text: { type: 'mrkdwn', text: link, verbatim: true } },
      ...controls,
    ],
  };
}

export function textMessage(text: string) {
  return { text: escape(text), mrkdwn: false, unfurl_links: false };
}

export function plainText(text: string) {
  return { type: 'plain_text', text: escape(text), emoji: false };
}

export function section(lines: string[]) {
  const text = lines.map((line) => shorten(line.replace(/\s+/g, ' '), 600)).join('\n');
  return { type: 'section', text: plainText(text) };
}

function escape(text: string): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return shorten(escaped, MOST_CHARACTERS);
}
