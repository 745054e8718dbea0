// Runs one prompt with the official SDK, and gets its turns and its retries from claudeturns.
import { query, type SpawnOptions } from "@anthropic-ai/claude-agent-sdk";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import type { Line } from "./events.js";

const turns = spawn("claudeturns", ["replay", "--format", "json", "--retry", "-"], { stdio: ["pipe", "pipe", "inherit"] });
const prompts = new PassThrough({ objectMode: true });
let retryOf: string | undefined; // of the latest prompt
const record = (dir: string, line: string) => turns.stdin.write(`{"dir":"${dir}","retry_of":${JSON.stringify(retryOf ?? "")},"line":${line}}\n`);

function send(content: string, retried?: string) {
  retryOf = retried;
  prompts.write({ type: "user", uuid: randomUUID(), message: { role: "user", content }, parent_tool_use_id: null });
}

function spawnClaudeCodeProcess({ command, args, ...options }: SpawnOptions) {
  const cli = spawn(command, args, { ...options, stdio: ["pipe", "pipe", "inherit"] });
  const stdin = new PassThrough();
  createInterface(stdin).on("line", (line) => record("in", line));
  createInterface(cli.stdout).on("line", (line) => record("out", line));
  stdin.pipe(cli.stdin);
  cli.on("close", (status) => turns.stdin.end(`{"dir":"exit","line":${status ?? -1}}\n`));
  return Object.assign(cli, { stdin });
}

send(process.argv[2]);
const messages = query({ prompt: prompts, options: { spawnClaudeCodeProcess, pathToClaudeCodeExecutable: process.env.CLAUDE_BIN } });
(async () => { for await (const _ of messages); })().catch(console.error); // its messages would show the phantom turn

for await (const line of createInterface(turns.stdout)) {
  const e: Line = JSON.parse(line);
  if (e.type === "item.completed" && e.item.kind === "message") console.log(e.item.text);
  if (e.type === "drain.suppressed") console.log("suppressed:", e.source, e.kind);
  if (e.type === "turn.completed") console.log(e.turn, e.status, e.error?.category ?? "");
  if (e.type === "retry.planned") console.log("attempt", e.attempt, "is at", e.at);
  if (e.type === "retry.due") send(e.text, e.retry_of);
  if (e.type === "retry.none") prompts.end();
}
