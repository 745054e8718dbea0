import type { ReactNode } from "react";
import { dollars } from "./api";
import { Approval, type OnAnswer } from "./Approval";
import { Call, EntryView } from "./Call";
import type { Entry, Message, Part, Tool } from "./types";

const causes = { retry: "Retry", wake: "After background work" };

interface Props {
  message: Message;
  /** The controls for its failure, if that can be retried. */
  retry: ReactNode;
  onAnswer: OnAnswer;
}

/** Every text of a thread is rendered as text, and never as HTML or Markdown. */
export function MessageView({ message, retry, onAnswer }: Props) {
  const { parts, metadata } = message;
  const drain = parts.filter((part) => part.type === "data-drain").map((part) => part.data);
  const work = parts.filter((part) => part.type === "data-subagent").map((part) => part.data);
  const requests = parts.filter((part) => part.type === "data-request").map((part) => part.data.request);
  const asking = parts.find((part) => part.type === "dynamic-tool" && part.state === "approval-requested");
  const approvalId = asking?.type === "dynamic-tool" ? asking.approval?.id : undefined;
  const request = requests.find((one) => one && approvalId?.endsWith(`:${one.request}`));

  return (
    <article className={message.role}>
      {metadata?.cause && metadata.cause !== "prompt" && <p className="cause">{causes[metadata.cause]}</p>}
      {parts.map((part, i) => part !== asking && <PartView key={i} part={part} work={work} retry={retry} />)}
      {drain.length > 0 && (
        <details className="drain">
          <summary>
            <b>Late output</b> <span>Nobody asked for this, so it is no answer.</span>
          </summary>
          {drain.map((entry) => (
            <EntryView key={entry.id} entry={entry} work={[]} />
          ))}
        </details>
      )}
      {approvalId && request && <Approval key={request.request} id={approvalId} request={request} onAnswer={onAnswer} />}
      {metadata?.dropped && <p className="note">Not sent: {metadata.dropped}</p>}
      {metadata?.status === "interrupted" && <p className="note">Stopped.</p>}
      {metadata?.cost_usd !== undefined && <p className="cost">{dollars(metadata.cost_usd)}</p>}
    </article>
  );
}

function PartView({ part, work, retry }: { part: Part; work: Entry[]; retry: ReactNode }) {
  switch (part.type) {
    case "text":
      return <p className={part.providerMetadata?.claudeturns?.status === "withdrawn" ? "text withdrawn" : "text"}>{part.text}</p>;
    case "reasoning":
      return (
        <details>
          <summary>Thinking</summary>
          <p className="text note">{part.text}</p>
        </details>
      );
    case "file":
      return part.mediaType.startsWith("image/") ? <img src={part.url} alt={part.filename ?? "An image"} /> : <p className="note">{part.filename ?? "A file"}</p>;
    case "dynamic-tool": {
      const result = part.output as (Tool & { status?: string }) | undefined;
      const tool: Tool = { ...result, name: part.toolName, input: part.input, output: part.errorText ?? result?.output };
      const failure = part.errorText === "interrupted" ? "interrupted" : "failed";
      const status = { "output-available": result?.status ?? "completed", "output-error": failure, "output-denied": "denied" }[part.state as string];
      // A call that was made up for a subagent's request is shown with that subagent.
      return !part.toolCallId.startsWith("request-") && <Call id={part.toolCallId} tool={tool} status={status ?? "running"} work={work} />;
    }
    case "data-task":
    case "data-notice":
      return <EntryView entry={part.data} work={work} />;
    case "data-plan":
      return (
        <ul className="plan">
          {part.data.steps.map((step, i) => (
            <li key={i} className={step.status}>
              {step.text}
            </li>
          ))}
        </ul>
      );
    case "data-error":
      return (
        <div className="failure">
          <b>{part.data.category.replaceAll("_", " ")}</b>
          <p>{part.data.message}</p>
          {retry}
        </div>
      );
    default:
      return null;
  }
}
