import type { IncomingHttpHeaders } from 'node:http';
import { isLoopback } from '../model/config/address.ts';
import { Problem } from './problem.ts';

/** Loopback keeps other machines out, but not the pages that are open in the user's browser. */
export function refuseOtherSites(headers: IncomingHttpHeaders): void {
  const { host = '', origin, 'sec-fetch-site': site = 'none' } = headers;
  // A page whose own name was pointed at 127.0.0.1 is same-origin, but sends that name as Host.
  if (!isLoopback(host.replace(/:\d+$/, ''))) {
    throw new Problem(403, 'Host: must be localhost or a loopback address, as auth is not set');
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new Problem(403, 'Origin: other web pages may not call this server');
  }
  if (site !== 'none' && site !== 'same-origin') {
    throw new Problem(403, 'Sec-Fetch-Site: other web pages may not call this server');
  }
}

/**
 * A browser adds cookies to other sites' requests too. It lets them add a header only after a
 * CORS preflight, which this server never grants.
 */
export function requireOwnPage(headers: IncomingHttpHeaders): void {
  const { 'x-unwind-page': marker, 'sec-fetch-site': site = 'same-origin' } = headers;
  if (marker === undefined || site !== 'same-origin') {
    throw new Problem(403, "X-Unwind-Page: only Unwind's own page may use a session");
  }
}
