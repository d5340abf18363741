import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Failure, useAction } from './action.tsx';

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/**
 * A modal that is open while it is drawn. It holds the focus, and gives it back when it closes.
 * While `busy` it cannot be closed, or a failure would go unseen.
 */
export function Dialog({ title, onClose, children, busy }: Props & { busy?: boolean }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      class="dialog"
      aria-label={title}
      onClose={onClose}
      onKeyDown={(event) =>
        busy && event.key === 'Escape' ? event.preventDefault() : wrapTab(event)
      }
      // Only the backdrop is the dialog itself: its content fills the rest.
      onMouseDown={({ target }) => target === ref.current && !busy && onClose()}
    >
      <div>
        <header>
          <h2>{title}</h2>
          <button type="button" class="quiet" disabled={busy} onClick={onClose}>
            Close
          </button>
        </header>
        {children}
      </div>
    </dialog>
  );
}

/** Left to itself, Tab goes from a modal's last control to the browser's own toolbar. */
function wrapTab(event: KeyboardEvent) {
  if (event.key !== 'Tab' || !(event.currentTarget instanceof HTMLElement)) return;
  const stops = [
    ...event.currentTarget.querySelectorAll<HTMLElement>('a[href], summary, :enabled'),
  ].filter((stop) => stop.checkVisibility());
  if (event.shiftKey) stops.reverse();
  if (document.activeElement !== stops.at(-1)) return;
  event.preventDefault();
  stops[0]?.focus();
}

interface ConfirmProps extends Props {
  /** The text of the button that goes ahead. */
  action: string;
  danger?: boolean;
  /** Gets the fields among the children. If it throws, the dialog stays and shows the error. */
  run: (fields: FormData) => Promise<unknown>;
}

/** A button that asks before it acts. */
export function ConfirmButton({
  label,
  style,
  ...confirm
}: Omit<ConfirmProps, 'onClose'> & { label: string; style?: string }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button class={style} aria-haspopup="dialog" onClick={() => setAsking(true)}>
        {label}
      </button>
      {asking && <Confirm {...confirm} onClose={() => setAsking(false)} />}
    </>
  );
}

/** Asks before `run`, and closes once it has succeeded. */
export function Confirm({ action, danger, run, children, ...dialog }: ConfirmProps) {
  const { start, busy, error } = useAction();
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    start(() => run(new FormData(event.target as HTMLFormElement)).then(dialog.onClose));
  };
  return (
    <Dialog {...dialog} busy={busy}>
      <form onSubmit={submit}>
        {children}
        <Failure error={error} changes />
        <footer>
          <button type="button" disabled={busy} onClick={dialog.onClose}>
            Go back
          </button>
          {/* Not `disabled`, which would drop the focus. */}
          <button class={danger ? 'primary danger' : 'primary'} aria-disabled={busy}>
            {busy ? 'Sending…' : action}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
