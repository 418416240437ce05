import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

export type Tab = { path: string; name: string; view: ReactNode };

/** Each tab has an address. The first is shown where none matches. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  const [path] = useLocation();
  const current = tabs.find((tab) => tab.path === path) ?? tabs[0];
  return (
    <>
      <nav className="tabs" aria-label={label}>
        {tabs.map((tab) => (
          <Link key={tab.path} href={tab.path} aria-current={tab === current ? "page" : undefined}>
            {tab.name}
          </Link>
        ))}
      </nav>
      {current?.view}
    </>
  );
}
