import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../model/errors.ts';

interface Props {
  /** The text of the button that opens the dialog. */
  label: string;
  /** The dialog's heading, which also tells a screen reader one row's button from the next. */
  title: string;
  /** The text of the button that goes ahead. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** Gets the fields among the children. If it throws, the dialog stays and shows the error. */
  onConfirm: (fields: FormData) => Promise<unknown>;
  children: ComponentChildren;
}

/** A button that asks before it acts. */
export function Confirm({ label, disabled, ...dialog }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={dialog.danger ? 'danger' : undefined}
        title={dialog.title}
        aria-haspopup="dialog"
        disabled={disabled}
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {open && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

/** The browser holds the focus inside it, closes it on Escape, and gives the focus back. */
function Dialog({
  title,
  action,
  danger,
  onConfirm,
  onClose,
  children,
}: Omit<Props, 'label'> & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const heading = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const submit = (form: HTMLFormElement) => {
    if (state.busy) return;
    setState({ busy: true });
    onConfirm(new FormData(form)).then(
      () => dialog.current?.close(),
      (error: unknown) => setState({ error: messageOf(error) }),
    );
  };
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={onClose}
      onCancel={(event) => state.busy && event.preventDefault()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        {state.error && (
          <p class="notice" data-state="failed" role="alert">
            {state.error}
          </p>
        )}
        <div class="actions">
          <button type="button" disabled={state.busy} onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button class={danger ? 'primary danger' : 'primary'} aria-busy={state.busy}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
