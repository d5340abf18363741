// The page's sections, in the order of the navigation. Each is at `#/KEY`.
import type { ComponentType } from 'preact';
import type { PendingApprovals } from '../schemas.ts';
import { EnvironmentList } from './environments/list.tsx';
import { Inbox } from './inbox/inbox.tsx';
import type { Live } from './live.ts';
import { OrphansPage } from './orphans.tsx';
import { ReportPage } from './report/report.tsx';
import { RunList } from './runs/list.tsx';
import { StuckPage } from './stuck.tsx';
import { SweepList } from './sweeps/list.tsx';

export interface Section {
  label: string;
  /** An SVG path, stroked in a box of 24 by 24. */
  icon: string;
  Page: ComponentType<{ inbox: Live<PendingApprovals> }>;
}

export const SECTIONS: Record<string, Section> = {
  teardowns: {
    label: 'Teardowns',
    icon: 'M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1',
    Page: RunList,
  },
  approvals: {
    label: 'Approvals',
    icon: 'M4 13l2.5-8h11L20 13v6H4zM4 13h5l1 2.5h4l1-2.5h5',
    Page: Inbox,
  },
  environments: {
    label: 'Environments',
    icon: 'M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5',
    Page: EnvironmentList,
  },
  stuck: { label: 'Stuck', icon: 'M12 4l9 16H3zM12 10v4M12 17v.1', Page: StuckPage },
  orphans: {
    label: 'Orphans',
    icon: 'M7 19a4.5 4.5 0 0 1-.6-9A6 6 0 0 1 18 11a4 4 0 0 1-.5 8z',
    Page: OrphansPage,
  },
  sweeps: {
    label: 'Sweeps',
    icon: 'M20 11a8 8 0 0 0-14-4L4 9M4 4v5h5M4 13a8 8 0 0 0 14 4l2-2M20 20v-5h-5',
    Page: SweepList,
  },
  report: { label: 'Report', icon: 'M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6', Page: ReportPage },
};
