import { z } from 'zod';

/** Reads `host:port` or `[::1]:port`. */
export function parseAddress(text: string): { host: string; port: number } | undefined {
  const [, ipv6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text) ?? [];
  const host = ipv6 ?? name;
  return host && Number(port) <= 65_535 ? { host, port: Number(port) } : undefined;
}

const HINT = 'must be host:port, such as 127.0.0.1:8080';
export const Address = z.string({ error: HINT }).refine(parseAddress, HINT);

/** Takes a host as `listen` or a URL spells it. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.(25[0-5]|2[0-4]\d|1?\d?\d)){3}|::1|\[::1\])$/i.test(host);
}
