// What the server sends, as far as this page reads it. docs/chat.md has the rest.
import type { UIMessage } from "ai";

export type State = "deleted" | "waits_for_answer" | "waits_for_cli" | "running" | "waits_for_retry" | "failed" | "background" | "idle";

export interface Card {
  name: string;
  id: number;
  title: string;
  state: State;
  active_at: string;
  cost_usd: number;
  retry_at?: string;
}

export interface Page {
  threads: Card[];
  next?: string;
}

export interface Failure {
  category: string;
  message: string;
}

export interface Question {
  text: string;
  options?: string[];
  multiple?: boolean;
}

export interface Tool {
  name?: string;
  input?: unknown;
  output?: string;
  plan?: string;
  denied?: boolean;
  questions?: Question[];
  edits?: { old: string; new: string; all?: boolean; old_unknown?: boolean }[];
  hunks?: { old_start: number; lines?: string[] }[];
}

export interface Request {
  request: string;
  tool?: Tool;
  warning?: string;
}

export interface Entry {
  id: string;
  kind: string;
  in?: string;
  source?: string;
  task_number?: number;
  item?: { status: string; text?: string; tool?: Tool };
  task?: { description?: string; status: string };
  request?: Request;
  event?: { kind?: string; text?: string; error?: Failure };
}

export interface Metadata {
  status?: string;
  cause?: "prompt" | "retry" | "wake";
  cost_usd?: number;
  dropped?: string;
}

export type Message = UIMessage<
  Metadata,
  { subagent: Entry; task: Entry; drain: Entry; notice: Entry; request: Entry; error: Failure; plan: { steps: { text: string; status: string }[] } }
>;

export type Part = Message["parts"][number];
