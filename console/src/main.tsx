import "@fontsource-variable/inter/wght.css";
import "./ui/base.css";
import "./ui/parts.css";
import { createRoot } from "react-dom/client";
import { App } from "./shell/App";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
