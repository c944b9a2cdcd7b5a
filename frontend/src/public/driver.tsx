import { render } from "preact";
import "../styles/base.css";
import "../styles/components.css";
import "../styles/map.css";
import { DriverPage } from "./DriverPage";
import { Sign } from "./Sign";
import "./driver.css";

const root = document.getElementById("driver") as HTMLElement;
const { slug = "", name = "", view } = root.dataset;
const View = view === "sign" ? Sign : DriverPage;

render(<View {...{ slug, name }} />, root);
