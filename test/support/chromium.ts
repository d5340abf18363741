// Run as a program, it prints the browser's path, or fails if there is none.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findChromium(): string | undefined {
  const { UNWIND_CHROMIUM, PATH = '' } = process.env;
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  return UNWIND_CHROMIUM || onPath.find((path) => existsSync(path));
}

if (import.meta.main) {
  const path = findChromium();
  if (path) console.log(path);
  else process.exitCode = 1;
}
