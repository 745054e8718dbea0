import { useState } from "react";
import { Diff, exact, subjectOf } from "./Call";
import type { Question, Request } from "./types";

export type OnAnswer = (answer: { id: string; approved: boolean; reason?: string }) => void;

interface Props {
  id: string;
  request: Request;
  onAnswer: OnAnswer;
}

export function Approval({ id, request, onAnswer }: Props) {
  const tool = request.tool ?? {};
  const [reason, setReason] = useState("");
  if (tool.questions) {
    return <Questions questions={tool.questions} onAnswer={(approved, choices) => onAnswer({ id, approved, reason: choices })} />;
  }
  return (
    <section className="approval" aria-label="Approval">
      <p>
        <b>{tool.plan ? "Go ahead with this plan?" : `Allow ${tool.name}?`}</b> {tool.edits && <code>{subjectOf(tool)}</code>}
      </p>
      {tool.edits ? <Diff tool={tool} /> : <pre>{exact(tool.plan ?? JSON.stringify(tool.input, null, 2))}</pre>}
      {request.warning && <p className="note">{exact(request.warning)}</p>}
      <div className="actions">
        <button className="primary" onClick={() => onAnswer({ id, approved: true })}>
          Allow
        </button>
        <button onClick={() => onAnswer({ id, approved: false, reason })}>Deny</button>
        <input aria-label="Why not" placeholder="Why not?" value={reason} onChange={(event) => setReason(event.target.value)} />
      </div>
    </section>
  );
}

function Questions({ questions, onAnswer }: { questions: Question[]; onAnswer: (approved: boolean, choices?: string) => void }) {
  const [choices, setChoices] = useState<Record<string, string>>({});
  const choose = (question: Question, answer: string) => setChoices({ ...choices, [question.text]: answer });
  const pick = (question: Question, option: string) =>
    choose(question, question.multiple && choices[question.text] ? `${choices[question.text]}, ${option}` : option);

  return (
    <section className="approval" aria-label="Question">
      {questions.map((question) => (
        <div key={question.text}>
          <p>
            <b>{question.text}</b>
          </p>
          <div className="actions">
            {question.options?.map((option) => (
              <button key={option} onClick={() => pick(question, option)}>
                {option}
              </button>
            ))}
            <input aria-label={question.text} placeholder="Your answer" value={choices[question.text] ?? ""} onChange={(event) => choose(question, event.target.value)} />
          </div>
        </div>
      ))}
      <div className="actions">
        <button className="primary" disabled={questions.some(({ text }) => !choices[text])} onClick={() => onAnswer(true, JSON.stringify(choices))}>
          Answer
        </button>
        <button onClick={() => onAnswer(false)}>Skip</button>
      </div>
    </section>
  );
}
