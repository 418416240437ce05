import "./shell.css";
import { LogOut, ShieldOff } from "lucide-react";
import { Suspense } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { type Session, signOut } from "@/session/storage";
import { useRenewal, useViewer } from "@/session/viewer";
import { Crashes } from "@/ui/Crashes";
import { Logo } from "@/ui/Logo";
import { Empty, Loading } from "@/ui/States";
import { screensFor } from "./screens";

export function Shell({ session }: { session: Session }) {
  const [{ role, tenant }, [path]] = [useViewer(), useLocation()];
  useRenewal(session);
  const screens = screensFor(role, session.isDemo);
  const current = screens.find((screen) => path.startsWith(screen.path));
  const hasMenu = screens.length > 1;
  return (
    <div className={hasMenu ? "shell with-menu" : "shell"}>
      <title>{current ? `${current.name} · Waybill` : "Waybill"}</title>
      <a className="skip" href="#screen">
        Skip to the screen
      </a>
      <nav aria-label="Screens">
        <Logo />
        {!hasMenu && <strong className="grow clip">{tenant}</strong>}
        {hasMenu &&
          screens.map((screen) => (
            <Link key={screen.path} href={screen.path} aria-current={screen === current ? "page" : undefined}>
              <screen.Icon />
              {screen.name}
            </Link>
          ))}
        <button type="button" onClick={signOut}>
          <LogOut />
          <span>Sign out</span>
        </button>
      </nav>
      <main id="screen" tabIndex={-1}>
        <Crashes key={current?.path}>
          <Suspense fallback={<Loading />}>
            <Switch>
              {screens.map(({ path, View }) => (
                <Route key={path} path={path} nest>
                  <View />
                </Route>
              ))}
              <Route>
                {screens[0] ? (
                  <Redirect to={screens[0].path} replace />
                ) : (
                  <Empty icon={ShieldOff} title="This token has no screen">
                    It is for a tracker or another program. Sign out, and use a person's link.
                  </Empty>
                )}
              </Route>
            </Switch>
          </Suspense>
        </Crashes>
      </main>
    </div>
  );
}
