// The least that a page needs. The one here uses useThread.ts, which also shows what comes with no prompt.
import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses, type UIMessage } from "ai";

export function usePlainChat(thread: string, history: UIMessage[]) {
  return useChat({
    id: thread,
    messages: history, // from GET /chat/{id}/messages
    resume: true,
    transport: new DefaultChatTransport({ api: "/chat" }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
}
