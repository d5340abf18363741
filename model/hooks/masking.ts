// A hook's output is shown to people and kept in Temporal's history, so it is masked and cut first.
const MASK = '***';
const MOST_LINES = 20;
const MOST_CHARACTERS = 2000;

/** Runners keep at least this much of the end of the output, so that a secret is seen whole. */
export const KEPT_CHARACTERS = 256 * 1024;

// oxlint-disable-next-line no-control-regex
const TERMINAL_CODES = /\u001b\[[0-?]*[ -/]*[@-~]|[\u0000-\u0008\u000b-\u001f\u007f-\u009f]/g;

/** Secrets that overlap in the text become one mask, so that no part of either shows. */
export function mask(text: string, secrets: string[]): string {
  const plain = text.replace(TERMINAL_CODES, '');
  const hidden = new Uint8Array(plain.length);
  for (const secret of new Set(secrets.flatMap(spellingsOf))) {
    for (let at = plain.indexOf(secret); at >= 0; at = plain.indexOf(secret, at + 1))
      hidden.fill(1, at, at + secret.length);
  }
  let masked = '';
  for (let at = 0; at < plain.length; at++) {
    if (!hidden[at]) masked += plain[at];
    else if (!hidden[at - 1]) masked += MASK;
  }
  return masked.replace(/(?<=:\/\/)[^\s/@]+(?=@)/g, MASK);
}

/** It is masked before it is cut, since half a secret would not be recognised. */
export function endOfOutput(output: string, secrets: string[]): string | undefined {
  const lines = mask(output, secrets).trim().split('\n');
  const end = lines.slice(-MOST_LINES).join('\n').slice(-MOST_CHARACTERS).toWellFormed();
  return end || undefined;
}

/** As programs print it: as it is, line by line, in JSON, in a URL, and in base64. */
function spellingsOf(secret: string): string[] {
  const whole = secret.replace(TERMINAL_CODES, '').trim().toWellFormed();
  if (whole === '') return [];
  const lines = whole.split('\n').map((line) => line.trim());
  const bytes = String.fromCharCode(...new TextEncoder().encode(whole.slice(0, 4096)));
  return [
    whole,
    ...lines.filter(({ length }) => length >= 8),
    JSON.stringify(whole).slice(1, -1),
    encodeURIComponent(whole),
    btoa(bytes).replace(/=+$/, ''),
  ];
}
