import { convertFileListToFileUIParts, type FileUIPart } from "ai";
import { useState } from "react";

interface Props {
  isBusy: boolean;
  onSend: (text: string, files: FileUIPart[]) => void;
  onStop: () => void;
}

export function Composer({ isBusy, onSend, onStop }: Props) {
  const [text, setText] = useState("");
  const [files, setFiles] = useState<FileUIPart[]>([]);
  const canSend = !isBusy && (text.trim() !== "" || files.length > 0);

  function send() {
    if (canSend) {
      onSend(text, files);
      setText("");
      setFiles([]);
    }
  }

  async function attach(input: HTMLInputElement) {
    const added = await convertFileListToFileUIParts(input.files ?? undefined);
    setFiles((old) => [...old, ...added]);
    input.value = "";
  }

  return (
    <div className="composer">
      <textarea
        aria-label="Message"
        placeholder="Message Claude"
        rows={2}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) {
            event.preventDefault();
            send();
          }
        }}
      />
      <div className="actions">
        <label className="attach">
          Attach
          <input type="file" multiple accept="image/png,image/jpeg,image/gif,image/webp,.pdf,text/*" onChange={(event) => void attach(event.target)} />
        </label>
        {files.map((file, i) => (
          <button key={i} title="Remove" onClick={() => setFiles(files.filter((other) => other !== file))}>
            {file.filename} ×
          </button>
        ))}
        {isBusy ? (
          <button className="last" onClick={onStop}>
            Stop
          </button>
        ) : (
          <button className="last primary" disabled={!canSend} onClick={send}>
            Send
          </button>
        )}
      </div>
    </div>
  );
}
