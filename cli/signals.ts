const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** npm and other wrappers pass on a Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 1000;
export const INTERRUPTED = 130;

/** Resolves at the first request to stop. A second one ends the process at once. */
export function stopRequested(): Promise<NodeJS.Signals> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        firstAt ??= Date.now();
        if (Date.now() - firstAt > ECHO_MS) process.exit(INTERRUPTED);
        resolve(signal);
      });
    }
  });
}
