import { useEffect, useState } from "react";

export function Countdown({ to }: { to: string }) {
  const [now, setNow] = useState(() => Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);

  const seconds = Math.ceil((Date.parse(to) - now) / 1000);
  const minutes = Math.floor(seconds / 60);
  const left = minutes >= 60 ? `${Math.floor(minutes / 60)} h ${minutes % 60} min` : `${minutes}:${String(seconds % 60).padStart(2, "0")}`;
  return (
    <time dateTime={to} title={new Date(to).toLocaleString()}>
      {seconds > 0 ? `Retries in ${left}` : "About to retry"}
    </time>
  );
}
