import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loopbackCertificate } from './certificate.ts';
import { KubeAdmin } from './kube-admin.ts';
import {
  answers,
  freePort,
  removeFolder,
  scratchFolder,
  startProgram,
  tool,
  type Program,
} from './process.ts';

export interface AuditedWrite {
  user: string;
  verb: string;
  resource: string;
  namespace?: string;
  name?: string;
  code: number;
  /** The API server only tried it, and stored nothing. */
  dryRun: boolean;
  body?: unknown;
}

export interface LabCluster {
  server: string;
  /** The API server's certificate, which is also its authority. */
  ca: string;
  /** A kubeconfig whose context `lab` signs in as the administrator `unwind`. */
  kubeconfig: string;
  context: string;
  token: string;
  admin: KubeAdmin;
  /** A client that signs in with another token, such as a ServiceAccount's. */
  as(token: string): KubeAdmin;
  writeKubeconfig(name: string, token: string, server?: string): string;
  /** Every write that the user sent, dry runs included, in order, from the API server's audit log. */
  writesBy(user: string): AuditedWrite[];
  /** The path and query of each read by the user `reader`, which `ClusterOptions.tokens` must name. */
  reads(): string[];
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  stop(): Promise<void>;
}

export interface ClusterOptions {
  /** Further bearer tokens to accept, by user name. Each is an administrator. */
  tokens?: Record<string, string>;
  /** A loopback URL that is asked about any other token, as EKS's authenticator is. */
  tokenWebhook?: string;
  /** The default is `FEWER_KINDS` under Jest, and none otherwise. */
  apiServerFlags?: string[];
}

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver', 'controller-manager'] },
    { level: 'Request', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
    { level: 'Metadata', users: ['reader'] },
  ],
};

/** Every step of a teardown lists every kind, so tests turn off those that none of them uses. */
export const FEWER_KINDS = [
  `--runtime-config=${[
    'certificates.k8s.io/v1',
    'flowcontrol.apiserver.k8s.io/v1',
    'node.k8s.io/v1',
    'resource.k8s.io/v1',
    'storage.k8s.io/v1/csistoragecapacities',
    'storage.k8s.io/v1/volumeattributesclasses',
    '/v1/podtemplates',
  ]
    .map((api) => `${api}=false`)
    .join()}`,
  '--enable-priority-and-fairness=false',
  '--disable-admission-plugins=RuntimeClass',
];

/** A real control plane on loopback: etcd, kube-apiserver and kube-controller-manager. */
export async function startCluster(options: ClusterOptions = {}): Promise<LabCluster> {
  const folder = scratchFolder('cluster');
  const file = (name: string, content?: string) => {
    if (content !== undefined) writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const { cert, certFile, keyFile } = loopbackCertificate(folder);
  const loopback = async (scheme: string) => `${scheme}://127.0.0.1:${await freePort()}`;
  const [etcdUrl, peerUrl, server] = [
    await loopback('http'),
    await loopback('http'),
    await loopback('https'),
  ];
  const tokens = { lab: randomUUID(), unwind: randomUUID(), 'controller-manager': randomUUID() };
  const tokenRows = Object.entries({ ...tokens, ...options.tokens }).map(
    ([user, token]) => `${token},${user},${user},system:masters\n`,
  );

  const clients: KubeAdmin[] = [];
  const as = (token: string) => {
    const client = new KubeAdmin(server, cert, token);
    clients.push(client);
    return client;
  };
  const admin = as(tokens.lab);
  const writeKubeconfig = (name: string, token: string, url = server) =>
    file(`${name}.kubeconfig`, kubeconfigText(url, cert, token));

  const programs = new Map<string, Program>();
  const start = async (name: string, args: string[], ready: () => unknown) => {
    programs.set(name, await startProgram(tool(name), args, { log: file(`${name}.log`), ready }));
  };
  const stop = async () => {
    for (const client of clients) client.close();
    await Promise.all([...programs.values()].map((program) => program.stop()));
    removeFolder(folder);
  };
  const webhookFlags = options.tokenWebhook
    ? [
        `--authentication-token-webhook-config-file=${writeKubeconfig('webhook', '', options.tokenWebhook)}`,
        '--authentication-token-webhook-version=v1',
      ]
    : [];
  const startApiServer = () =>
    start(
      'kube-apiserver',
      [
        `--etcd-servers=${etcdUrl}`,
        `--secure-port=${new URL(server).port}`,
        '--bind-address=127.0.0.1',
        '--advertise-address=127.0.0.1',
        '--endpoint-reconciler-type=none',
        '--service-cluster-ip-range=127.77.0.0/16',
        `--tls-cert-file=${certFile}`,
        `--tls-private-key-file=${keyFile}`,
        '--service-account-issuer=https://kubernetes.default.svc',
        `--service-account-key-file=${keyFile}`,
        `--service-account-signing-key-file=${keyFile}`,
        `--token-auth-file=${file('tokens.csv', tokenRows.join(''))}`,
        ...webhookFlags,
        ...(options.apiServerFlags ?? (process.env.JEST_WORKER_ID ? FEWER_KINDS : [])),
        '--authorization-mode=RBAC',
        `--audit-policy-file=${file('audit.yaml', JSON.stringify(AUDIT_POLICY))}`,
        `--audit-log-path=${file('audit.log')}`,
      ],
      () => admin.request('GET', '/readyz'),
    );

  try {
    await start(
      'etcd',
      [
        `--data-dir=${file('etcd')}`,
        `--listen-client-urls=${etcdUrl}`,
        `--advertise-client-urls=${etcdUrl}`,
        `--listen-peer-urls=${peerUrl}`,
        `--initial-advertise-peer-urls=${peerUrl}`,
        `--initial-cluster=default=${peerUrl}`,
        '--unsafe-no-fsync',
        `--quota-backend-bytes=${8 * 2 ** 30}`,
      ],
      () => answers(`${etcdUrl}/health`),
    );
    await startApiServer();
    await start(
      'kube-controller-manager',
      [
        `--kubeconfig=${writeKubeconfig('controller-manager', tokens['controller-manager'])}`,
        '--leader-elect=false',
        '--secure-port=0',
        `--root-ca-file=${certFile}`,
        `--service-account-private-key-file=${keyFile}`,
        `--flex-volume-plugin-dir=${file('volume-plugins')}`,
      ],
      () => admin.request('GET', '/api/v1/namespaces/default/serviceaccounts/default'),
    );
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    server,
    ca: cert,
    kubeconfig: writeKubeconfig('unwind', tokens.unwind),
    context: 'lab',
    token: tokens.unwind,
    admin,
    as,
    writeKubeconfig,
    writesBy: (user) =>
      readAudit(file('audit.log'))
        .filter((event) => !isRead(event))
        .map(toWrite)
        .filter((write) => write.user === user),
    reads: () =>
      readAudit(file('audit.log'))
        .filter(isRead)
        .map(({ requestURI }) => requestURI),
    stopApiServer: async () => programs.get('kube-apiserver')?.stop(),
    startApiServer,
    stop,
  };
}

function kubeconfigText(server: string, ca: string, token: string): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'lab',
    clusters: [{ name: 'lab', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'lab', user: { token } }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
  });
}

interface AuditEvent {
  verb: string;
  requestURI: string;
  user: { username: string };
  objectRef?: { resource: string; namespace?: string; name?: string };
  responseStatus?: { code: number };
  requestObject?: unknown;
}

const isRead = ({ verb }: AuditEvent) => ['get', 'list', 'watch'].includes(verb);

function readAudit(path: string): AuditEvent[] {
  // The last piece is empty, or a line that is still being written.
  const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line) as AuditEvent);
}

function toWrite(event: AuditEvent): AuditedWrite {
  const { verb, user, objectRef, responseStatus, requestObject } = event;
  return {
    user: user.username,
    verb,
    resource: objectRef?.resource ?? '',
    namespace: objectRef?.namespace,
    name: objectRef?.name,
    code: responseStatus?.code ?? 0,
    dryRun: isDryRun(event),
    body: requestObject,
  };
}

/** A delete that has a body takes its options from there alone, and ignores `?dryRun`. */
function isDryRun({ verb, requestURI, requestObject }: AuditEvent): boolean {
  return verb.startsWith('delete') && requestObject
    ? !!(requestObject as { dryRun?: string[] }).dryRun?.length
    : new URLSearchParams(requestURI.split('?')[1]).has('dryRun');
}
