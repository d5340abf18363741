// Turns a kubeconfig's context into the headers and TLS settings of a request.
import { readFile } from 'node:fs/promises';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import { BadInput, messageOf } from '../../model/errors.ts';
import { proxyFor } from '../proxy.ts';
import type { Credentials } from './api.ts';
import { runPlugin, type ExecCredential, type PluginOptions } from './exec-plugin.ts';
import type { ResolvedContext, User } from './kubeconfig.ts';

const HEADERS_MS = 10_000;

export async function podCredentials(): Promise<Credentials> {
  if (!process.env.KUBERNETES_SERVICE_HOST)
    throw new BadInput('inCluster: is set, but Unwind is not running in a pod');
  const config = await newConfig();
  config.loadFromCluster();
  return cached(config.getCurrentCluster()?.server ?? '', () => optionsOf(config));
}

export function contextCredentials(context: ResolvedContext, plugin: PluginOptions): Credentials {
  const { cluster } = context;
  // Like kubectl, it sends no credentials in clear, as to `kubectl proxy`.
  const inClear = cluster.server.startsWith('http:');
  const user = inClear && !cluster['insecure-skip-tls-verify'] ? {} : context.user;
  const ownCertificate = user['client-certificate'] ?? user['client-certificate-data'];
  const hasOwn = user.token ?? user.tokenFile ?? user.username ?? ownCertificate;
  const proxyUrl = cluster['proxy-url'] ?? proxyFor(cluster.server);
  let issued: ExecCredential | undefined;
  let tls: { certificate?: string | null; config: KubeConfig } | undefined;

  async function make(): Promise<RequestOptions> {
    if (user.exec && !hasOwn && !lasts(issued))
      issued = await runPlugin(user.exec, cluster, plugin);
    const { token, clientCertificateData: certificate, clientKeyData: key } = issued ?? {};
    // The library's agent holds the certificate, so a new one needs a new agent.
    if (!tls || tls.certificate !== certificate) {
      tls = { certificate, config: await newConfig() };
      tls.config.loadFromClusterAndUser(
        {
          name: 'cluster',
          server: cluster.server,
          caFile: cluster['certificate-authority'],
          caData: cluster['certificate-authority-data'],
          skipTLSVerify: inClear || !!cluster['insecure-skip-tls-verify'],
          tlsServerName: cluster['tls-server-name'],
          proxyUrl,
        },
        {
          name: 'user',
          certFile: user['client-certificate'],
          certData: certificate ? btoa(certificate) : user['client-certificate-data'],
          keyFile: user['client-key'],
          keyData: key ? btoa(key) : user['client-key-data'],
          username: user.username,
          password: user.password ?? '',
          authProvider: user['auth-provider'],
        },
      );
    }
    const options = await optionsOf(tls.config);
    const bearer = token ?? (await tokenOf(user));
    Object.assign(
      options.headers ?? {},
      bearer && { Authorization: `Bearer ${bearer}` },
      impersonation(context.user),
    );
    return options;
  }
  const proxy = URL.parse(proxyUrl ?? '')?.host;
  return { ...cached(cluster.server, make, () => (issued = undefined)), proxy };
}

function lasts(credential: ExecCredential | undefined): boolean {
  if (!credential?.expirationTimestamp) return !!credential;
  return Date.parse(credential.expirationTimestamp) > Date.now() + HEADERS_MS;
}

/** The file is read each time, because a projected token is rotated. */
async function tokenOf({ token, tokenFile }: User): Promise<string | undefined> {
  if (!tokenFile) return token;
  try {
    return (await readFile(tokenFile, 'utf8')).trim() || token;
  } catch (error) {
    if (token) return token;
    throw new BadInput(`kubeconfig: its tokenFile cannot be read: ${messageOf(error)}`);
  }
}

function impersonation(user: User): OutgoingHttpHeaders {
  if (!user.as) return {};
  const extras = Object.entries(user['as-user-extra'] ?? {}).map(
    ([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values] as const,
  );
  return {
    'Impersonate-User': user.as,
    ...(user['as-uid'] && { 'Impersonate-Uid': user['as-uid'] }),
    ...(user['as-groups']?.length && { 'Impersonate-Group': user['as-groups'] }),
    ...Object.fromEntries(extras),
  };
}

async function newConfig(): Promise<KubeConfig> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  return new KubeConfig();
}

async function optionsOf(config: KubeConfig): Promise<RequestOptions> {
  const options: RequestOptions = { headers: {} };
  await config.applyToHTTPSOptions(options);
  // The library's agent would shake hands for each of a listing's many requests.
  Object.assign(options.agent as Agent, { keepAlive: true });
  return options;
}

/** Requests share one making of the options, however long it takes, and its result for a while. */
function cached(
  server: string,
  make: () => Promise<RequestOptions>,
  forget?: () => void,
): Credentials {
  let last: Promise<RequestOptions> | undefined;
  let until = 0;
  return {
    server,
    options() {
      if (last && Date.now() < until) return last;
      until = Infinity;
      last = make().finally(() => (until = Date.now() + HEADERS_MS));
      return last;
    },
    rejected() {
      if (until === Infinity) return;
      until = 0;
      forget?.();
    },
  };
}
