// A mebibyte of JSON or YAML can take a gigabyte and minutes to parse, so it is measured first.
import { parseDocument, type Tags } from 'yaml';
import { expandedSize, measureYaml } from '../../model/input/yaml-limits.ts';

export const MOST_DEPTH = 100;
const MOST_VALUES = 1_000_000;
const MOST_ALIASES = 100;

const [QUOTE, BACKSLASH, COMMA, ...BRACKETS] = Buffer.from('"\\,[{]}');

export function isTooComplex(json: Buffer): boolean {
  let [depth, values, inString] = [0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += Number(byte === BACKSLASH);
    else if (byte === COMMA) values++;
    else if (BRACKETS.includes(byte)) {
      depth += BRACKETS.indexOf(byte) < 2 ? 1 : -1;
      values += 0.5;
      if (depth > MOST_DEPTH) return true;
    }
  }
  return values > MOST_VALUES;
}

/** Parses documents until they have used up the tokens. One that is malformed or over a limit gives undefined. */
export function yamlParser(tokens: number): (text: string) => unknown {
  return (text) => {
    const measured = measureYaml(text, { tokens, levels: MOST_DEPTH, aliases: MOST_ALIASES });
    tokens -= measured.tokens;
    if (measured.excess) return undefined;
    try {
      const document = parseDocument(text, {
        version: '1.1',
        customTags: kubernetesTags,
        uniqueKeys: false,
        logLevel: 'error',
        prettyErrors: false,
      });
      // An alias can multiply the size.
      if (
        document.errors.length > 0 ||
        expandedSize(document) > 10 * measured.tokens + text.length / 10
      )
        return undefined;
      const value: unknown = document.toJS({ maxAliasCount: -1 });
      const json = Buffer.from(JSON.stringify(value));
      return json.length > 10 * text.length || isTooComplex(json)
        ? undefined
        : JSON.parse(String(json));
    } catch {
      return undefined;
    }
  };
}

/** Kubernetes reads YAML 1.1, in which `0555` is octal, but it has no dates, times or sets. */
function kubernetesTags(tags: Tags): Tags {
  return tags.filter(
    (tag) =>
      typeof tag === 'string' ||
      (tag.format !== 'TIME' && !/:(timestamp|binary|omap|pairs|set)$/.test(tag.tag)),
  );
}
