// Names and TXT values as zone files spell them, brought to the form that DnsRecord holds.
import { domainToASCII } from 'node:url';

/** In lower case and Punycode, without a final dot. Labels such as `*` and `_sip` are left alone. */
export function hostName(name: string): string {
  const labels = name.toLowerCase().replace(/\.$/, '').split('.');
  return labels.map((it) => (/\P{ASCII}/u.test(it) && domainToASCII(it)) || it).join('.');
}

const QUOTED = /"((?:[^"\\]|\\.)*)"/gs;

/** A value may be bare, quoted, or split into several quoted strings with RFC 1035's escapes. */
export function txtValue(text: string): string {
  if (text.replace(QUOTED, '').trim() !== '') return text;
  const joined = [...text.matchAll(QUOTED)].map(([, part]) => part).join('');
  const plain = joined.replace(/\\(\d{3}|.)/gs, (_, code: string) =>
    code.length === 3 ? String.fromCharCode(Number(code)) : code,
  );
  // A client that quotes everything quotes external-dns's own quotes too.
  return plain.replace(/^"(.*)"$/s, '$1');
}
