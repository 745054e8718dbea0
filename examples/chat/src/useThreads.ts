import { useEffect, useState } from "react";
import { call } from "./api";
import type { Card, Page } from "./types";

const reconnectMs = 2000;

function withCards(old: Card[], changed: Card[]): Card[] {
  const kept = old.filter((card) => !changed.some(({ id }) => id === card.id));
  const living = changed.filter((card) => card.state !== "deleted");
  return [...kept, ...living].sort((a, b) => Date.parse(b.active_at) - Date.parse(a.active_at));
}

/** Keeps the list of threads up to date. A card is a new object whenever the server has sent it. */
export function useThreads() {
  const [page, setPage] = useState<Page>({ threads: [] });
  const [isOnline, setOnline] = useState(true);

  useEffect(() => {
    let feed: EventSource;
    let timer: number | undefined;
    function connect() {
      feed = new EventSource("/threads");
      feed.addEventListener("list", (event: MessageEvent<string>) => {
        setPage(JSON.parse(event.data) as Page);
        setOnline(true);
      });
      feed.addEventListener("card", (event: MessageEvent<string>) => {
        setPage((old) => ({ ...old, threads: withCards(old.threads, [JSON.parse(event.data) as Card]) }));
      });
      // An EventSource would give up for good at a status such as 503, which a deploy can give.
      feed.onerror = () => {
        feed.close();
        setOnline(false);
        timer = setTimeout(connect, reconnectMs);
      };
    }
    connect();
    return () => {
      clearTimeout(timer);
      feed.close();
    };
  }, []);

  async function loadMore() {
    const more = await call<Page>("GET", `/threads?after=${page.next ?? ""}`);
    setPage((old) => ({ next: more.next, threads: withCards(more.threads, old.threads) }));
  }

  return { cards: page.threads, isOnline, loadMore: page.next ? loadMore : undefined };
}
