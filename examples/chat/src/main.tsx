import { generateId } from "ai";
import { useState, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import { Sidebar } from "./Sidebar";
import { Thread } from "./Thread";
import { useThreads } from "./useThreads";

// The open thread's name is in the address, so that a reload keeps it.
const openName = () => new URLSearchParams(location.hash.slice(1)).get("thread") ?? "";

function onNavigation(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

function App() {
  const name = useSyncExternalStore(onNavigation, openName);
  const threads = useThreads();
  const [showsList, setShowsList] = useState(false);
  const card = threads.cards.find((one) => one.name === name);

  function open(next: string = generateId()) {
    location.hash = new URLSearchParams({ thread: next }).toString();
    setShowsList(false);
  }

  return (
    <div className={showsList ? "app shows-list" : "app"}>
      <Sidebar {...threads} openName={name} onOpen={open} />
      <Thread key={name} name={name} card={card} isOnline={threads.isOnline} onList={() => setShowsList(true)} onDeleted={() => open()} />
    </div>
  );
}

if (!openName()) {
  location.replace(`#thread=${generateId()}`);
}
createRoot(document.getElementById("app")!).render(<App />);
