import "./connection";
import { useCell } from "./cell";
import { language } from "./language";

export function App() {
  useCell(language);
  return (
    <>
      <header />
      <main>
        <h1 class="display">Tabthink</h1>
      </main>
    </>
  );
}
