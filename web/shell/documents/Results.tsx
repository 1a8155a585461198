/** What Python found in the files, above whatever the model says of it: a table from each file, or a difference. */

import { useState } from "preact/hooks";
import type { Citation, ReplySources } from "../../generated/protocol";
import { Changes } from "./Changes";
import { viewers } from "./lazy";
import { Table } from "./Table";

export function Results({
  sources: { table, difference, scope = [] },
  live,
}: {
  sources: ReplySources;
  live: boolean;
}) {
  const [open, setOpen] = useState<{ id: string; name: string; citation?: Citation; note?: string } | null>(
    null,
  );
  const Viewer = open && viewers()?.Viewer;
  return (
    <>
      {table && <Table table={table} live={live} onOpen={setOpen} />}
      {difference && (
        <Changes
          difference={difference}
          names={scope.map((file) => file.name)}
          onOpen={(citation) => setOpen({ id: citation.document, name: citation.name, citation })}
        />
      )}
      {Viewer && <Viewer {...open} onClose={() => setOpen(null)} />}
    </>
  );
}
