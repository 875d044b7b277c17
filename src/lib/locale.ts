export interface Locale {
  money(amount: number): string;
  day(iso: string): string;
  time(iso: string): string;
}

export function localeOf({ currency, timeZone }: { currency: string; timeZone: string }): Locale {
  const cents = new Intl.NumberFormat("en-US", { style: "currency", currency, trailingZeroDisplay: "stripIfInteger" });
  const day = { timeZone, day: "numeric", month: "short" } as const;
  const days = new Intl.DateTimeFormat("en-GB", day);
  const times = new Intl.DateTimeFormat("en-GB", {
    ...day,
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });
  return {
    money: (amount) => cents.format(Math.abs(amount) < 10 ? amount : Math.round(amount)),
    day: (iso) => days.format(new Date(iso)),
    time: (iso) => times.format(new Date(iso)),
  };
}
