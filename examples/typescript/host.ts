// Runs one prompt with the official SDK, and gets its turns and its retries from claudeturns.
import { query, type HookCallback, type SpawnOptions } from "@anthropic-ai/claude-agent-sdk";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import type { Line } from "./events.js";

const turns = spawn("claudeturns", ["replay", "--format", "json", "--retry", "-"], { stdio: ["pipe", "pipe", "inherit"] });
let prompts: PassThrough | undefined, resume: string | undefined, retryOf = "", planned = false;
const record = (dir: string, line: string) => turns.stdin.write(`{"dir":"${dir}","retry_of":${JSON.stringify(retryOf)},"line":${line}}\n`);

function spawnClaudeCodeProcess({ command, args, ...options }: SpawnOptions) {
  const cli = spawn(command, args, { ...options, stdio: ["pipe", "pipe", "inherit"] }), stdin = new PassThrough();
  createInterface(stdin).on("line", (line) => record("in", line));
  createInterface(cli.stdout).on("line", (line) => record("out", line));
  stdin.pipe(cli.stdin);
  cli.on("close", (status) => record("exit", `${status ?? -1}`));
  return Object.assign(cli, { stdin });
}

// The SDK calls this in the tick that reads the line, so it is listening before the event for that line comes.
const promptHooks = new EventEmitter();
const holdWakes: HookCallback = async (_, id) => {
  const [mayHold] = await once(promptHooks, `${id}`);
  return mayHold ? { continue: false, stopReason: "Held until the next prompt." } : {};
};

function send(content: string) {
  if (!prompts) { // no CLI runs yet, or it has exited while the retry waited
    prompts = new PassThrough({ objectMode: true });
    const hooks = { UserPromptSubmit: [{ hooks: [holdWakes] }] };
    const messages = query({ prompt: prompts, options: { resume, hooks, spawnClaudeCodeProcess, pathToClaudeCodeExecutable: process.env.CLAUDE_BIN } });
    (async () => { for await (const _ of messages); })().catch((error) => console.error(error.message)); // they would show the phantom turn
  }
  prompts.write({ type: "user", uuid: randomUUID(), message: { role: "user", content }, parent_tool_use_id: null });
}

send(process.argv[2]);
for await (const line of createInterface(turns.stdout)) {
  const e: Line = JSON.parse(line);
  if (e.type === "item.completed" && e.item.kind === "message") console.log(e.item.text);
  if (e.type === "drain.suppressed") console.log("suppressed:", e.source, e.kind);
  if (e.type === "turn.completed") console.log(e.turn, e.status, e.error?.category ?? "");
  if (e.type === "request.opened") promptHooks.emit(`${(e.raw as { tool_use_id?: string }).tool_use_id}`, e.may_hold);
  if (e.type === "session.updated") resume = e.session_id;
  if (e.type === "process.exited") prompts = undefined;
  if (e.type === "retry.planned") { planned = true; console.log("attempt", e.attempt, "is at", e.at); }
  if (e.type === "retry.due") { planned = false; retryOf = e.retry_of; send(e.text); }
  if (e.type === "retry.none") { planned = false; prompts?.end(); }
  if (!prompts && !planned) turns.stdin.end();
}
