// Reads HTTPS_PROXY and NO_PROXY as kubectl does. Node and the npm libraries know no CIDR ranges,
// which are how a cluster's addresses are usually exempted.
import { BlockList, isIP } from 'node:net';
import { BadInput } from '../model/errors.ts';

const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

/** The URL of the proxy for this server, if there is one. */
export function proxyFor(server: string, env = process.env): string | undefined {
  const url = URL.parse(server);
  const name = url?.protocol === 'http:' ? 'HTTP_PROXY' : 'HTTPS_PROXY';
  const read = (variable: string) => env[variable] || env[variable.toLowerCase()] || '';
  const exempt = [...LOOPBACK, ...read('NO_PROXY').toLowerCase().split(',')];
  if (!url || !read(name) || exempt.some((entry) => covers(entry.trim(), url))) return undefined;
  const proxy = read(name).replace(/^(?!.*:\/\/)/, 'http://');
  // It is not quoted, since it can hold a password.
  if (!URL.canParse(proxy)) throw new BadInput(`${name} is not a URL`);
  return proxy;
}

function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'http:' ? '80' : '443'))) return false;
  const [wanted = '', bits] = (bracketed ?? plain ?? entry).split('/');
  if (isIP(wanted)) return isInRange(host, wanted, bits);
  const domain = wanted.replace(/^\*(?=\.)/, '');
  // With a leading dot, only the subdomains are meant.
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

function isInRange(host: string, network: string, bits?: string): boolean {
  const [family, most] = isIP(network) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const prefix = bits ?? String(most);
  if (isIP(host) !== isIP(network) || !/^\d+$/.test(prefix) || Number(prefix) > most) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(prefix), family);
  return range.check(host, family);
}
