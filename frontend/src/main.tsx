import { render } from "preact";
import { LocationProvider, Route, Router, useLocation } from "preact-iso";
import { DeadEnd } from "./components/feedback";
import { Tabs } from "./components/Tabs";
import { Notifications } from "./notices/Notifications";
import { Account } from "./pages/Account";
import { LotPage } from "./pages/LotPage";
import { Overview } from "./pages/Overview";
import { Apps } from "./public/Apps";
import { csrfToken, session } from "./session";
import { Status } from "./status/Status";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/map.css";
import "./styles/training.css";
import "./styles/alerts.css";
import "./styles/editor.css";

const PAGES = [
  { path: "/", name: "Lots", Page: Overview },
  { path: "/notifications/", name: "Notifications", Page: Notifications },
  { path: "/tokens/", name: "Account", Page: Account },
  { path: "/apps/", name: "Apps", Page: Apps, isForSiteAdmins: true },
  { path: "/status/", name: "Status", Page: Status, isForSiteAdmins: true },
];
const isAllowed = (page: (typeof PAGES)[number]) => session.isSiteAdmin || !page.isForSiteAdmins;

const NotFound = () => <DeadEnd title="There is no such page" />;
const NotAllowed = () => <DeadEnd title="This page is for site administrators" />;
const AnyLot = ({ slug = "", tab = "" }) => <LotPage key={slug} slug={slug} tab={tab} />;

function Header() {
  const { path } = useLocation();
  const links = PAGES.filter(isAllowed).map(({ path, name }) => [path, name] as const);
  return (
    <header class="top">
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the page
      </button>
      <a class="brand" href="/" aria-label="Parkweb">
        <img src="/static/occupancy/icon.svg" alt="" />
        <span class="wide-only">Parkweb</span>
      </a>
      <Tabs
        label="Site"
        class="site"
        current={path === "/" || path.startsWith("/lots/") ? "/" : `${path}/`}
        links={[...links, ["/api/docs/", "API"]]}
      />
      <form
        method="post"
        action="/accounts/logout/"
        class="row"
        onFormData={({ formData }) => formData.set("csrfmiddlewaretoken", csrfToken())}
      >
        <span class="muted wide-only">{session.username}</span>
        <button type="submit">Sign out</button>
      </form>
    </header>
  );
}

const App = () => (
  <LocationProvider scope={/^\/($|(lots|tokens|notifications|apps|status)\/)/}>
    <Header />
    <main class="page stack" tabIndex={-1}>
      <Router>
        {[
          ...PAGES.map((page) => (
            <Route
              key={page.path}
              path={page.path}
              component={isAllowed(page) ? page.Page : NotAllowed}
            />
          )),
          <Route key="lot" path="/lots/:slug/:tab?" component={AnyLot} />,
          <Route key="other" default component={NotFound} />,
        ]}
      </Router>
    </main>
  </LocationProvider>
);

render(<App />, document.getElementById("app") as HTMLElement);
