import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../model/errors.ts';
import { mayHaveHappened } from './http.ts';

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal that is open while it is drawn. It holds the focus, and gives it back when it closes. */
export function Dialog({ title, onClose, children }: Props) {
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
      onKeyDown={wrapTab}
      // Only the backdrop is the dialog itself: its content fills the rest.
      onMouseDown={({ target }) => target === ref.current && onClose()}
    >
      <div>
        <header>
          <h2>{title}</h2>
          <button type="button" class="quiet" onClick={onClose}>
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

/** Asks before `run`, and closes once it has succeeded. `run` must be safe to repeat. */
export function Confirm({
  action,
  danger,
  run,
  children,
  ...dialog
}: Props & { action: string; danger?: boolean; run: () => Promise<unknown> }) {
  const [sending, setSending] = useState(false);
  const [failure, setFailure] = useState<{ text: string; unknown: boolean }>();
  const confirm = () => {
    if (sending) return;
    setSending(true);
    void run()
      .then(dialog.onClose, (error: unknown) =>
        setFailure({ text: messageOf(error), unknown: mayHaveHappened(error) }),
      )
      .finally(() => setSending(false));
  };
  return (
    <Dialog {...dialog}>
      {children}
      {failure && (
        <p
          class="notice"
          data-state={failure.unknown ? 'awaiting-approval' : 'failed'}
          role="alert"
        >
          {failure.text} {failure.unknown && 'The request may have taken effect all the same.'}
        </p>
      )}
      <footer>
        <button type="button" onClick={dialog.onClose}>
          Go back
        </button>
        {/* Not `disabled`, which would drop the focus. */}
        <button
          type="button"
          class={danger ? 'primary destructive' : 'primary'}
          aria-disabled={sending}
          onClick={confirm}
        >
          {sending ? 'Sending…' : action}
        </button>
      </footer>
    </Dialog>
  );
}
