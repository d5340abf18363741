import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tool } from './process.ts';

export interface Certificate {
  certFile: string;
  keyFile: string;
  cert: string;
  key: string;
}

/** A self-signed certificate for loopback and any further DNS names. It is its own authority. */
export function loopbackCertificate(folder: string, dnsNames: string[] = []): Certificate {
  const certFile = join(folder, 'tls.crt');
  const keyFile = join(folder, 'tls.key');
  const names = ['localhost', ...dnsNames].map((name) => `DNS:${name}`).join(',');
  execFileSync(
    tool('openssl'),
    [
      ...'req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=unwind-lab'.split(' '),
      '-addext',
      `subjectAltName=IP:127.0.0.1,${names}`,
      '-keyout',
      keyFile,
      '-out',
      certFile,
    ],
    { stdio: 'ignore' },
  );
  const [cert, key] = [readFileSync(certFile, 'utf8'), readFileSync(keyFile, 'utf8')];
  return { certFile, keyFile, cert, key };
}
