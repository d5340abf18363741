// Temporal's UI renders summaries and details as Markdown, and messages quote whatever a cluster said.

/** Temporal allows a summary 400 bytes, as JSON. */
const MOST_SUMMARY_BYTES = 300;

export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~!#]/g, '\\$&').replace(/\s+/g, ' ');
}

/** One line for an activity or a timer. */
export function asSummary(text: string): string {
  const encoder = new TextEncoder();
  let summary = '';
  let bytes = 0;
  for (const character of text.replace(/\s+/g, ' ')) {
    const escaped = escapeMarkdown(character);
    bytes += encoder.encode(JSON.stringify(escaped)).length - 2;
    if (bytes > MOST_SUMMARY_BYTES) return `${summary}…`;
    summary += escaped;
  }
  return summary;
}
