// Text for Temporal's UI. Messages quote whatever a cluster said.
import { shorten } from '../../model/text.ts';

/** A workflow's details are rendered as Markdown. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~!#]/g, '\\$&').replace(/\s+/g, ' ');
}

/** The label of an activity or a timer. The timeline shows it as plain text, on one line. */
export function asSummary(text: string): string {
  return shorten(text.replace(/\s+/g, ' '), 150);
}
