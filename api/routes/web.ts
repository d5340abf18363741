// Serves the page, which infra/build.js makes from api/web.
import { readFile } from 'node:fs/promises';
import type { FastifyReply } from 'fastify';
import { Problem } from '../problem.ts';
import { anyone, type App } from './route.ts';

const FILES = {
  '/': ['index.html', 'text/html'],
  '/assets/app.js': ['app.js', 'text/javascript'],
  '/assets/app.css': ['app.css', 'text/css'],
  '/assets/icon.svg': ['icon.svg', 'image/svg+xml'],
} as const;

/** On every reply. Trusted Types make the browser itself refuse to parse text as HTML. */
export const SECURITY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cache-control': 'no-store',
};

export function webRoutes(app: App): void {
  for (const [path, [file, type]] of Object.entries(FILES)) {
    app.get(path, { config: anyone, schema: { hide: true } }, async (_request, reply) => {
      const content = await readFile(new URL(`../page/${file}`, import.meta.url)).catch(() => {
        throw new Problem(404, 'The web page is served by the built product only: npm run build.');
      });
      return reply.type(`${type}; charset=utf-8`).send(content);
    });
  }
}

/** For a person whose browser is at one of the /auth routes. */
export function sendSignInFailure(reply: FastifyReply, { status, message }: Problem) {
  const text = message.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  return reply.code(status).type('text/html; charset=utf-8').send(`<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Not signed in · Unwind</title><link rel="stylesheet" href="../assets/app.css">
<link rel="icon" href="../assets/icon.svg">
<main class="card sign-in"><h1>Not signed in</h1><p>${text}</p><a href="../">Try again</a></main>`);
}
