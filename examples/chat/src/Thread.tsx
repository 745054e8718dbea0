import { useState } from "react";
import { call, reasonOf } from "./api";
import { Composer } from "./Composer";
import { Countdown } from "./Countdown";
import { MessageView } from "./MessageView";
import type { Card } from "./types";
import { asksSomething, useThread } from "./useThread";

interface Props {
  name: string;
  card: Card | undefined;
  isOnline: boolean;
  onList: () => void;
  onDeleted: () => void;
}

export function Thread({ name, card, isOnline, onList, onDeleted }: Props) {
  const chat = useThread(name, card);
  const [refusal, setRefusal] = useState<Error>();
  const last = chat.messages.at(-1);
  const failed = chat.messages.findLast((message) => message.parts.some((part) => part.type === "data-error"));
  const canRetry = card?.state === "failed" || card?.retry_at !== undefined;
  // A failed turn tells of its own error.
  const error = refusal ?? (last === failed ? undefined : chat.error);

  function act(method: string, path: string, then?: () => void) {
    setRefusal(undefined);
    call(method, `/threads/${encodeURIComponent(name)}${path}`).then(then, setRefusal);
  }

  const retry = (
    <div className="actions">
      {card?.retry_at && <Countdown to={card.retry_at} />}
      <button className="primary" onClick={() => act("POST", "/retry")}>
        Retry now
      </button>
      {card?.retry_at && <button onClick={() => act("POST", "/interrupt")}>Cancel</button>}
    </div>
  );

  return (
    <main>
      <header>
        <button className="to-list" onClick={onList}>
          Threads
        </button>
        <h1>{card?.title || "New thread"}</h1>
        {card && <button onClick={() => confirm("Delete this thread?") && act("DELETE", "", onDeleted)}>Delete</button>}
      </header>
      <div className="scroller">
        <div className="messages" role="log">
          {chat.messages.length === 0 && !card && <p className="empty">What should Claude do?</p>}
          {chat.messages.map((message) => (
            <MessageView
              key={message.id}
              message={message}
              retry={message === failed && canRetry && retry}
              onAnswer={(answer) => void chat.addToolApprovalResponse(answer)}
            />
          ))}
          {!chat.isIdle && <p className="working">{card?.state === "waits_for_cli" ? "Waiting for a free CLI…" : "Working…"}</p>}
          {error && (
            <div className="failure" role="alert">
              <p>{reasonOf(error)}</p>
              {last?.role === "user" && <button onClick={() => void chat.regenerate()}>Send again</button>}
            </div>
          )}
        </div>
      </div>
      {!isOnline && <p className="offline">Reconnecting… If the server runs, open the link that it has printed.</p>}
      <Composer
        isBusy={!chat.isIdle || (asksSomething(last) && last?.metadata?.status === "running")}
        onSend={(text, files) => void chat.sendMessage({ text, files })}
        onStop={() => act("POST", "/interrupt")}
      />
    </main>
  );
}
