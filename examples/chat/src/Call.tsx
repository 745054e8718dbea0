import type { Entry, Tool } from "./types";

/** Spells out what would hide or reorder the rest of a command or a diff. */
export function exact(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

export function subjectOf(tool: Tool): string {
  const input = (tool.input ?? {}) as Record<string, unknown>;
  const question = (input.questions as { question?: string }[] | undefined)?.[0]?.question;
  const subject = question ?? input.command ?? input.file_path ?? input.notebook_path ?? input.url ?? input.pattern ?? input.query ?? input.description;
  return typeof subject === "string" ? exact(subject) : "";
}

const linesOf = (text: string, mark: string) => (text === "" ? [] : text.replace(/\n$/, "").split("\n")).map((line) => mark + line);

/** Prefers the patch of a call that has run, which tells what a whole new text has really changed. */
export function Diff({ tool }: { tool: Tool }) {
  const ofHunks = tool.hunks?.flatMap((hunk) => [`@@ line ${hunk.old_start}`, ...(hunk.lines ?? [])]);
  const ofEdits = tool.edits?.flatMap((edit) => [
    ...(edit.all ? ["@@ at every occurrence"] : []),
    ...(edit.old_unknown ? ["@@ in place of whatever the file holds"] : []),
    ...linesOf(edit.old, "-"),
    ...linesOf(edit.new, "+"),
  ]);
  return (
    <pre className="diff">
      {(ofHunks ?? ofEdits)?.map((line, i) => (
        <span key={i} className={{ "+": "added", "-": "removed", "@": "note" }[line.charAt(0)]}>
          {exact(line)}
        </span>
      ))}
    </pre>
  );
}

/** work has the entries of all of a message's subagents, each of which says what it is in. */
export function Call({ id, tool, status, work }: { id: string; tool: Tool; status: string; work: Entry[] }) {
  const hasChanged = tool.edits !== undefined && status === "completed";
  return (
    <details className="call" open={hasChanged}>
      <summary>
        <b>{tool.name}</b> <code>{subjectOf(tool)}</code> {status !== "completed" && <em className={status}>{status}</em>}
      </summary>
      {hasChanged ? <Diff tool={tool} /> : <pre>{exact(JSON.stringify(tool.input ?? {}, null, 2))}</pre>}
      <Work id={id} work={work} />
      {tool.output && !hasChanged && <pre>{tool.output}</pre>}
    </details>
  );
}

function Work({ id, work }: { id: string; work: Entry[] }) {
  const own = work.filter((entry) => entry.in === id);
  return (
    <div className="nested">
      {own.map((entry) => (
        <EntryView key={entry.id} entry={entry} work={work} />
      ))}
    </div>
  );
}

export function EntryView({ entry, work }: { entry: Entry; work: Entry[] }) {
  const { item, task, event } = entry;
  if (item?.tool) {
    return <Call id={entry.id} tool={item.tool} status={item.tool.denied ? "denied" : item.status} work={work} />;
  }
  if (task) {
    return (
      <details className="call">
        <summary>
          <b>In the background</b> <span>{task.description}</span> <em className={task.status}>{task.status}</em>
        </summary>
        <Work id={entry.id} work={work} />
      </details>
    );
  }
  const words: Record<string, string | undefined> = {
    compaction: "The conversation is summarised.",
    limit: "A usage limit is near, or has been passed.",
    suppressed: event?.kind === "held" ? "The CLI was kept from calling the model by itself." : undefined,
  };
  const text = words[entry.kind] ?? item?.text ?? event?.error?.message ?? event?.text;
  return text && <p className="text note">{text}</p>;
}
