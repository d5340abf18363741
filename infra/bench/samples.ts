// Measures one piece of work, and sets several tools' measurements side by side.
import type { KubeAdmin } from '../lab/kube-admin.ts';
import {
  labCpuSeconds,
  median,
  peakMemoryMiB,
  requestsServed,
  resetPeakMemory,
  seconds,
  watchNewPrograms,
} from './measure.ts';

type Figure = 'time' | 'processor' | 'requests' | 'lists' | 'memory';
type Sample = { tool: string } & Record<Figure, number>;

export async function sample(
  tool: string,
  work: () => Promise<unknown>,
  admin: KubeAdmin,
  serverPid: number,
): Promise<Sample> {
  const served = () => Promise.all([requestsServed(admin), requestsServed(admin, 'verb="LIST"')]);
  const before = await served();
  resetPeakMemory(serverPid);
  const peakOfPrograms = watchNewPrograms();
  const usedBefore = labCpuSeconds();
  const time = await seconds(work);
  const processor = labCpuSeconds() - usedBefore;
  const memory = peakOfPrograms() || peakMemoryMiB(serverPid);
  const [requests, lists] = await served();
  return {
    tool,
    time,
    processor,
    memory,
    requests: requests - before[0],
    lists: lists - before[1],
  };
}

export const HEADING = `| Work | Tool | Median | Range | × kubectl | Processor | API requests | LISTs | × kubectl | Peak memory |\n${'|---'.repeat(10)}|`;

export function rowsOf(work: string, samples: Sample[]): string[] {
  const byTool = Map.groupBy(samples, ({ tool }) => tool);
  return [...byTool].map(([tool, own]) => {
    const all = (figure: Figure, of = own) => of.map((each) => each[figure]);
    const ratio = (figure: Figure) => {
      const kubectl = byTool.get('kubectl');
      return kubectl ? (median(all(figure)) / median(all(figure, kubectl))).toFixed(2) : '';
    };
    const cells = [
      `${median(all('time')).toFixed(2)} s`,
      `${Math.min(...all('time')).toFixed(2)}–${Math.max(...all('time')).toFixed(2)}`,
      ratio('time'),
      `${median(all('processor')).toFixed(1)} s`,
      median(all('requests')),
      median(all('lists')),
      ratio('lists'),
      `${Math.max(...all('memory'))} MiB`,
    ];
    return `| ${work} | ${tool} | ${cells.join(' | ')} |`;
  });
}
