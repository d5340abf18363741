// What ingress-gce, cloud-provider-gcp and the disk driver make for one cluster. Names are
// computed here a second time, and only for objects whose names need no shortening.
import { createHash } from 'node:crypto';
import { seeded, thing, type Thing } from '../aws/things.ts';
import type { Json } from '../json-api.ts';
import { insert } from './compute.ts';
import { linkTo, pathIn, PROJECT, type Store } from './store.ts';

export const REGION = 'europe-west1';
export const ZONE = `${REGION}-b`;

export interface ClusterIds {
  name: string;
  kubeSystemUid: string;
  ingressUid: string;
  nodeTag: string;
}

interface Named {
  namespace: string;
  name: string;
}

export interface IngressOptions {
  /** The Service that it routes to. The default has the Ingress's name. */
  service?: string;
  tls?: boolean;
  /** An Ingress from before the `-V2` finalizer. */
  v1?: boolean;
  /** An address that a user reserved. */
  staticIp?: string;
  /** The link of a certificate that a user supplied. */
  certificate?: string;
}

const sha = (text: string) => createHash('sha256').update(text).digest();
const base36 = (text: string, length = 8) =>
  Array.from(sha(text).subarray(0, length), (byte) => (byte % 36).toString(36)).join('');
const hex = (text: string, length: number) => sha(text).toString('hex').slice(0, length);
const described = (key: string, { namespace, name }: Named, more = {}) =>
  JSON.stringify({ [key]: `${namespace}/${name}`, ...more });
const link = ({ id }: Thing) => linkTo(id);

let lastAddress = 0;
// Apart from the Azure stand-in's, since the chaos run puts both behind one control plane.
const nextAddress = () => `100.64.${++lastAddress >> 8}.${lastAddress & 255}`;

export function seedControllers(store: Store, cluster: ClusterIds) {
  const { kubeSystemUid, ingressUid, nodeTag } = cluster;
  const hash = base36(kubeSystemUid);
  const [global, regional, zonal] = ['global', `regions/${REGION}`, `zones/${ZONE}`];

  /** Like a controller, it leaves alone what exists. */
  function ensure(kind: string, scope: string, name: string, fields: Json = {}): Thing {
    const plural = kind.replace(/y$/, 'ie').replace(/ss$/, 'sse');
    const where = `${scope}/${plural[0]?.toLowerCase()}${plural.slice(1)}s/${name}`;
    const { selfLink } = store.get(`${PROJECT}/${where}`) ?? insert(store, where, fields);
    return thing(kind, pathIn(selfLink), name, async () => !!store.get(selfLink));
  }

  function neg(service: Named, name: string, port = '80'): Thing {
    const { namespace, name: serviceName } = service;
    const fields = { 'cluster-uid': kubeSystemUid, namespace, 'service-name': serviceName, port };
    return ensure('NetworkEndpointGroup', zonal, name, { description: JSON.stringify(fields) });
  }

  function backend(service: Named): [Thing, Thing, Thing] {
    const { namespace, name: called } = service;
    const short = ingressUid.slice(0, 8);
    const name = `k8s1-${short}-${namespace}-${called}-80-${hex(`${short};${namespace};${called};80`, 8)}`;
    const group = neg(service, name);
    const check = ensure('HealthCheck', global, name, {
      description: 'Default kubernetes L7 Loadbalancing health check for NEG.',
    });
    const backendService = ensure('BackendService', global, name, {
      description: described('kubernetes.io/service-name', service, {
        'kubernetes.io/service-port': '&ServiceBackendPort{Name:,Number:80,}',
      }),
      backends: [{ group: link(group) }],
      healthChecks: [link(check)],
    });
    return [backendService, check, group];
  }

  const firewall = (name: string, description?: string) =>
    ensure('Firewall', global, name, { description, targetTags: [nodeTag] });
  const [fallback, ...restOfFallback] = backend({
    namespace: 'kube-system',
    name: 'default-http-backend',
  });
  const instances = ensure('InstanceGroup', zonal, `k8s-ig--${ingressUid}`);
  const nodesCheck = ensure('HttpHealthCheck', global, `k8s-${ingressUid}-node`);
  const sharedCheck = ensure('HealthCheck', global, `k8s2-${hash}-l4-shared-hc`);

  return {
    /** What all of the cluster's load balancers use. */
    shared: seeded(
      [
        fallback,
        ...restOfFallback,
        instances,
        nodesCheck,
        sharedCheck,
        firewall(`k8s-fw-l7--${ingressUid}`, 'GCE L7 firewall rule'),
        firewall(`k8s-${ingressUid}-node-http-hc`, `{"kubernetes.io/cluster-id":"${ingressUid}"}`),
      ],
      {},
    ),

    /** A standalone NEG, whose name its user chose. */
    neg,

    ingress(ingress: Named, { service = ingress.name, ...options }: IngressOptions = {}) {
      const { namespace, name } = ingress;
      const v2 = `${hash}-${namespace}-${name}-${base36(`${kubeSystemUid};${namespace};${name}`)}`;
      const v1 = `${namespace}-${name}--${ingressUid}`;
      const named = (newer: string, older = newer) =>
        options.v1 ? `k8s-${older}-${v1}`.replace(/^(.{62}).+/, '$10') : `k8s2-${newer}-${v2}`;
      const description = described('kubernetes.io/ingress-name', ingress);
      const address = options.staticIp ?? nextAddress();
      const behind = backend({ namespace, name: service });
      const map = ensure('UrlMap', global, named('um'), {
        defaultService: link(fallback),
        pathMatchers: [{ pathRules: [{ paths: ['/*'], service: link(behind[0]) }] }],
      });
      const frontend = (kind: string, proxyName: string, ruleName: string, more = {}) => {
        const proxy = ensure(kind, global, proxyName, { description, urlMap: link(map), ...more });
        const fields = { description, IPAddress: address, target: link(proxy) };
        return [ensure('ForwardingRule', global, ruleName, fields), proxy];
      };
      const things = [...frontend('TargetHttpProxy', named('tp'), named('fr', 'fw')), map];
      if (options.tls) {
        const secret = hex(name, 16);
        const certificateName = options.v1
          ? `k8s-ssl-${hex(v1, 16)}-${secret}--${ingressUid}`
          : `k8s2-cr-${hash}-${base36(v2, 16)}-${secret}`;
        const own = options.certificate ? [] : [ensure('SslCertificate', global, certificateName)];
        const sslCertificates = [options.certificate ?? own.map(link)].flat();
        things.push(
          ...own,
          ...frontend('TargetHttpsProxy', named('ts', 'tps'), named('fs', 'fws'), {
            sslCertificates,
          }),
        );
        if (!options.staticIp)
          things.push(ensure('Address', global, named('fr', 'fw'), { address }));
      }
      return seeded([...things, ...behind], { address, frontend: seeded(things, {}) });
    },

    /** cloud-provider-gcp's external balancer, which is named after the Service's UID. */
    service(service: Named & { uid: string }, labels?: Json) {
      const name = `a${service.uid.replaceAll('-', '')}`.slice(0, 32);
      const description = described('kubernetes.io/service-name', service);
      const address = nextAddress();
      const pool = ensure('TargetPool', regional, name, {
        description,
        healthChecks: [link(nodesCheck)],
      });
      const fields = { description, labels, IPAddress: address, target: link(pool) };
      const rule = ensure('ForwardingRule', regional, name, fields);
      return seeded([rule, pool, firewall(`k8s-fw-${name}`, description)], { address });
    },

    /** ingress-gce's internal balancer. */
    internalService(service: Named) {
      const { namespace, name: called } = service;
      const tail = `${hash}-${namespace}-${called}-${base36(`${hash};${namespace};${called}`)}`;
      const description = described('networking.gke.io/service-name', service);
      const address = nextAddress();
      const group = neg(service, `k8s2-${tail}`, '0');
      const backendService = ensure('BackendService', regional, `k8s2-${tail}`, {
        description,
        backends: [{ group: link(group) }],
        healthChecks: [link(sharedCheck)],
      });
      const fields = { description, IPAddress: address, backendService: link(backendService) };
      const rule = ensure('ForwardingRule', regional, `k8s2-tcp-${tail}`, fields);
      return seeded([rule, backendService, group, firewall(`k8s2-${tail}`, description)], {
        address,
      });
    },

    /** Its `id` is also its volume handle. */
    disk(claim: Named, volume: string, { labels, ...fields }: Json = {}, scope = zonal): Thing {
      return ensure('Disk', scope, volume, {
        status: 'READY',
        description: JSON.stringify({
          'kubernetes.io/created-for/pv/name': volume,
          'kubernetes.io/created-for/pvc/name': claim.name,
          'kubernetes.io/created-for/pvc/namespace': claim.namespace,
          'storage.gke.io/created-by': 'pd.csi.storage.gke.io',
        }),
        labels: {
          'goog-k8s-cluster-name': cluster.name,
          'goog-k8s-cluster-location': REGION,
          ...labels,
        },
        ...fields,
      });
    },
  };
}
