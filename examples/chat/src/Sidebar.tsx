import { dollars } from "./api";
import { Countdown } from "./Countdown";
import type { Card, State } from "./types";

const stateWords: Partial<Record<State, string>> = {
  waits_for_answer: "Needs your answer",
  waits_for_cli: "Queued",
  running: "Working",
  failed: "Failed",
  background: "Working in the background",
  idle: "Done",
};

interface Props {
  cards: Card[];
  openName: string;
  onOpen: (name?: string) => void;
  loadMore?: () => Promise<void>;
}

export function Sidebar({ cards, openName, onOpen, loadMore }: Props) {
  return (
    <nav aria-label="Threads">
      <button className="new" onClick={() => onOpen()}>
        New thread
      </button>
      {cards.map((card) => (
        <button key={card.id} className="card" aria-current={card.name === openName} onClick={() => onOpen(card.name)}>
          <b>{card.title || "Untitled"}</b>
          <span className={`state ${card.state}`}>
            {card.state === "waits_for_retry" && card.retry_at ? <Countdown to={card.retry_at} /> : (stateWords[card.state] ?? card.state)}
          </span>
          <small>{dollars(card.cost_usd)}</small>
        </button>
      ))}
      {loadMore && <button onClick={() => void loadMore()}>Older threads</button>}
    </nav>
  );
}
