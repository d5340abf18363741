import Sequencer from '@jest/test-sequencer';

const SLOW =
  /\/lab\/(chaos|demo|hooks\/hooks|teardown\/(crashes|drain|aks|unattended|healing)|operations\/installation)\.test\.ts$/;

/** With no earlier run to go by, Jest starts the largest files first, and these are short but slow. */
export default class SlowFirst extends Sequencer {
  async sort(tests) {
    const rank = ({ path }) => (SLOW.test(path) ? 0 : path.includes('/lab/') ? 1 : 2);
    return (await super.sort(tests)).toSorted((a, b) => rank(a) - rank(b));
  }
}
