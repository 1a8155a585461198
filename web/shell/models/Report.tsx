export type Row = [name: string, value: string];

export const textOf = (rows: Row[]): string => rows.map((row) => row.join(": ")).join("\n");

/** In English whatever the page's language, since it goes into bug reports. */
export function Report({ rows }: { rows: Row[] }) {
  return (
    <dl class="model-report" lang="en">
      {rows.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
