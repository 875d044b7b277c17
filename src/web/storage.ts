type Area = "localStorage" | "sessionStorage";

/** Two services under different paths of one host share the browser's storage. */
function keyOf(name: string): string {
  return `rightsizer ${new URL(".", location.href).pathname} ${name}`;
}

export function recall(area: Area, name: string): string | null {
  try {
    return window[area].getItem(keyOf(name));
  } catch {
    return null;
  }
}

export function remember(area: Area, name: string, value: string | null): void {
  try {
    if (value === null) window[area].removeItem(keyOf(name));
    else window[area].setItem(keyOf(name), value);
  } catch {
    // The user has blocked storage, so the value lasts until the page is closed.
  }
}
