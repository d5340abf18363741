import { render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { kindOfId } from '../../model/ids.ts';
import type { Caller, PendingApprovals } from '../schemas.ts';
import { useLive, type Live } from './live.ts';
import { Navigation } from './navigation.tsx';
import { Title } from './parts.tsx';
import { PlanPage } from './plans/plan.tsx';
import { CallerContext } from './rights.ts';
import { useRoute } from './router.ts';
import { RunPage } from './runs/run.tsx';
import { SECTIONS } from './sections.tsx';
import { SignedIn } from './sign-in.tsx';
import { SweepPage } from './sweeps/sweep.tsx';

interface ViewProps {
  section: string;
  id?: string;
  inbox: Live<PendingApprovals>;
}

function View({ section, id, inbox }: ViewProps) {
  const kind = id ? kindOfId(id) : undefined;
  if (id && kind === 'sweep') return <SweepPage id={id} />;
  if (id && kind === 'plan') return <PlanPage id={id} />;
  if (id && kind && kind !== 'plan' && kind !== 'sweep')
    return <RunPage kind={kind} id={id} inbox={inbox} />;
  const Page = id ? undefined : SECTIONS[section]?.Page;
  return Page ? <Page inbox={inbox} /> : <Title text="There is no such page" />;
}

function App({ me, signOut }: { me: Caller; signOut?: () => void }) {
  const { path } = useRoute();
  const [, first, id] = path.split('/');
  const section = first || 'teardowns';
  const inbox = useLive<PendingApprovals>('v1/approvals');

  // As after a page load, the keyboard and a screen reader start at the new content.
  const main = useRef<HTMLElement>(null);
  const opened = useRef(path);
  useEffect(() => {
    if (opened.current === path) return;
    opened.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  return (
    <CallerContext.Provider value={me}>
      <div class="shell">
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Navigation
          current={id && !SECTIONS[section] ? 'teardowns' : section}
          waiting={inbox.data?.items.length ?? 0}
          signOut={signOut}
        />
        <main ref={main} tabIndex={-1}>
          <View key={path} section={section} id={id} inbox={inbox} />
        </main>
      </div>
    </CallerContext.Provider>
  );
}

const root = document.body.appendChild(document.createElement('div'));
render(<SignedIn>{(me, signOut) => <App me={me} signOut={signOut} />}</SignedIn>, root);
