import { useEffect, useRef } from 'preact/hooks';
import { useCaller } from './rights.ts';
import { SECTIONS } from './sections.tsx';

interface Props {
  current: string;
  /** How many approvals are pending. */
  waiting: number;
  signOut?: () => void;
}

export function Navigation({ current, waiting, signOut }: Props) {
  const me = useCaller();
  // On a phone the links scroll sideways.
  const nav = useRef<HTMLElement>(null);
  useEffect(() => {
    const link = nav.current?.querySelector<HTMLElement>('[aria-current]');
    if (link) nav.current?.scrollTo(link.offsetLeft + (link.offsetWidth - innerWidth) / 2, 0);
  }, [current]);

  return (
    <header class="side">
      <a class="brand" href="#/">
        <img src="assets/icon.svg" alt="" /> Unwind
      </a>
      <nav ref={nav}>
        {Object.entries(SECTIONS).map(([key, { label, icon }]) => (
          <a key={key} href={`#/${key}`} aria-current={key === current ? 'page' : undefined}>
            <svg viewBox="0 0 24 24" aria-hidden="true">
              <path d={icon} />
            </svg>
            {label} {key === 'approvals' && waiting > 0 && <span class="count hot">{waiting}</span>}
          </a>
        ))}
      </nav>
      {signOut && (
        <div class="who">
          <span>
            <strong>{me.name}</strong>
            <small>{me.roles.join(', ')}</small>
          </span>
          <button class="quiet" onClick={signOut}>
            Sign out
          </button>
        </div>
      )}
    </header>
  );
}
