import { render } from "preact";
import { LocationProvider, Route, Router } from "preact-iso";
import { Empty } from "./components/feedback";
import { Notifications } from "./notices/Notifications";
import { LotPage } from "./pages/LotPage";
import { Overview } from "./pages/Overview";
import { Tokens } from "./pages/Tokens";
import { Apps } from "./public/Apps";
import { session } from "./session";
import { Status } from "./status/Status";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/map.css";
import "./styles/training.css";
import "./styles/alerts.css";
import "./styles/editor.css";

const NotFound = () => (
  <Empty title="There is no such page">
    <a href="/">See all lots</a>
  </Empty>
);

const AnyLot = ({ slug = "", tab = "" }) => <LotPage key={slug} slug={slug} tab={tab} />;

const App = () => (
  <LocationProvider scope={/^\/($|(lots|tokens|notifications|apps|status)\/)/}>
    <header class="top">
      <a class="brand" href="/">
        <img src="/static/occupancy/icon.svg" alt="" />
        Parkweb
      </a>
      <nav class="row" aria-label="Site">
        <a href="/">Lots</a>
        <a href="/api/docs/">API</a>
        <a href="/notifications/">Notifications</a>
        <a href="/tokens/">Tokens</a>
        {session.isSiteAdmin && <a href="/apps/">Apps</a>}
        {session.isSiteAdmin && <a href="/status/">Status</a>}
      </nav>
      <form method="post" action="/accounts/logout/" class="row">
        <input type="hidden" name="csrfmiddlewaretoken" value={session.csrfToken} />
        <span class="muted wide-only">{session.username}</span>
        <button type="submit">Sign out</button>
      </form>
    </header>
    <main class="page stack">
      <Router>
        <Route path="/" component={Overview} />
        <Route path="/tokens" component={Tokens} />
        <Route path="/notifications" component={Notifications} />
        <Route path="/apps" component={Apps} />
        <Route path="/status" component={Status} />
        <Route path="/lots/:slug/:tab?" component={AnyLot} />
        <Route default component={NotFound} />
      </Router>
    </main>
  </LocationProvider>
);

render(<App />, document.getElementById("app") as HTMLElement);
