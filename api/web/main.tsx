import { render } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { kindOfId } from '../../model/ids.ts';
import type { Caller, PendingApprovals } from '../schemas.ts';
import { Inbox } from './inbox/inbox.tsx';
import { useLive, type Live } from './live.ts';
import { Title } from './parts.tsx';
import { RunList } from './runs/list.tsx';
import { RunPage } from './runs/run.tsx';
import { SignedIn } from './sign-in.tsx';
import { StuckPage } from './stuck.tsx';
import { SweepList, SweepPage } from './sweeps.tsx';

const SECTIONS = {
  teardowns: 'Teardowns',
  approvals: 'Approvals',
  stuck: 'Stuck',
  sweeps: 'Sweeps',
};

function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return hash;
}

function View({
  section,
  id,
  inbox,
}: {
  section: string;
  id?: string;
  inbox: Live<PendingApprovals>;
}) {
  const kind = id ? kindOfId(id) : undefined;
  if (id && kind === 'sweep') return <SweepPage id={id} />;
  if (id && kind && kind !== 'plan' && kind !== 'sweep')
    return <RunPage kind={kind} id={id} inbox={inbox} />;
  if (!id && section === 'teardowns') return <RunList />;
  if (!id && section === 'approvals') return <Inbox inbox={inbox} />;
  if (!id && section === 'stuck') return <StuckPage />;
  if (!id && section === 'sweeps') return <SweepList />;
  return <Title text="There is no such page" />;
}

function App({ me, signOut }: { me: Caller; signOut?: () => void }) {
  const hash = useHash();
  const [, first, id] = hash.split('/');
  const section = first || 'teardowns';
  const inbox = useLive<PendingApprovals>('v1/approvals');
  const waiting = inbox.data?.items.length ?? 0;

  // As after a page load, the keyboard and a screen reader start at the new content.
  const main = useRef<HTMLElement>(null);
  const opened = useRef(hash);
  useEffect(() => {
    if (opened.current === hash) return;
    opened.current = hash;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [hash]);

  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <img src="assets/icon.svg" alt="" /> Unwind
        </a>
        <nav>
          {Object.entries(SECTIONS).map(([path, label]) => (
            <a key={path} href={`#/${path}`} aria-current={path === section ? 'page' : undefined}>
              {label}{' '}
              {path === 'approvals' && waiting > 0 && <span class="count hot">{waiting}</span>}
            </a>
          ))}
        </nav>
        {signOut && (
          <div class="who">
            <span title={me.roles.join(', ')}>{me.name}</span>
            <button class="quiet" onClick={signOut}>
              Sign out
            </button>
          </div>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        <View key={hash} section={section} id={id} inbox={inbox} />
      </main>
    </>
  );
}

const root = document.body.appendChild(document.createElement('div'));
render(<SignedIn>{(me, signOut) => <App me={me} signOut={signOut} />}</SignedIn>, root);
