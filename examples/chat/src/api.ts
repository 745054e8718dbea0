/** Calls the server, and throws its reason for a refusal. */
export async function call<T>(method: string, path: string, signal?: AbortSignal): Promise<T> {
  const response = await fetch(path, { method, signal });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return (await response.json()) as T;
}

/** Gives an error's words for a person. The server's refusals are JSON. */
export function reasonOf(error: Error): string {
  try {
    return (JSON.parse(error.message) as { message?: string }).message ?? error.message;
  } catch {
    return error.message;
  }
}

export const dollars = (amount: number) => `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
