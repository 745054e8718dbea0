import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { useEffect, useEffectEvent, useRef } from "react";
import { call } from "./api";
import type { Card, Message } from "./types";

const transport = new DefaultChatTransport<Message>({
  api: "/chat",
  // The thread has the rest, images and all.
  prepareSendMessagesRequest: ({ id, messages, trigger }) => ({ body: { id, trigger, messages: messages.slice(-1) } }),
  prepareReconnectToStreamRequest: ({ id }) => ({ api: `/chat/${encodeURIComponent(id)}/stream` }),
});

export function asksSomething(message: Message | undefined): boolean {
  return message?.parts.some((part) => part.type === "dynamic-tool" && part.state === "approval-requested") ?? false;
}

/**
 * The stock useChat, and the one piece of glue that it needs. Nothing is pushed to it, so whenever the thread's
 * card changes while no response is open, this loads the history, and resumes if work is under way. That shows a retry
 * hours later, a turn that a background agent has woken, and what was typed in another tab.
 */
export function useThread(name: string, card: Card | undefined) {
  const chat = useChat<Message>({ id: name, transport, sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses });
  const isIdle = chat.status === "ready" || chat.status === "error";
  const shown = useRef<Card | undefined | null>(null);

  const show = useEffectEvent((history: Message[]) => {
    const last = chat.messages.at(-1);
    if (last?.role === "user" && !history.some(({ id }) => id === last.id) && !asksSomething(history.at(-1))) {
      chat.setMessages([...history, last]); // it was never sent, and its error stays up
      return;
    }
    chat.setMessages(history);
    chat.clearError();
    const isUnderWay = card?.state === "running" || card?.state === "waits_for_cli" || history.at(-1)?.metadata?.status === "running";
    if (isUnderWay && !asksSomething(history.at(-1))) {
      void chat.resumeStream();
    }
  });

  useEffect(() => {
    if (!isIdle || shown.current === card) {
      return;
    }
    const abort = new AbortController();
    call<Message[]>("GET", `/chat/${encodeURIComponent(name)}/messages`, abort.signal).then(
      (history) => {
        shown.current = card;
        show(history);
      },
      () => {}, // the list says when the server is away, and brings a new card when it is back
    );
    return () => abort.abort();
  }, [name, card, isIdle]);

  return { ...chat, isIdle };
}
