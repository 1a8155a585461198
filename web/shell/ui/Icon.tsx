/** Line drawings on a 20 by 20 grid. */
const PATHS = {
  alert: "M10 3 2.5 16.5h15zM10 8.5V12M10 14.2v.1",
  attach: "M15.5 9.5 10 15a3.5 3.5 0 0 1-5-5l6-6a2.3 2.3 0 0 1 3.3 3.3l-5.8 5.8a1.1 1.1 0 0 1-1.6-1.6L12 6.4",
  camera: "M3 6.5h3l1.5-2h5l1.5 2h3v9H3zM10 8.2a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  check: "m4.5 10.5 3.5 3.5 7.5-8",
  chip: "M6 6h8v8H6zM8 3v3M12 3v3M8 14v3M12 14v3M3 8h3M3 12h3M14 8h3M14 12h3",
  close: "m5 5 10 10M15 5 5 15",
  copy: "M7.5 7.5h9v9h-9zM12.5 5V3.5h-9v9H5",
  down: "M10 4v12M5 11l5 5 5-5",
  download: "M10 3v10M6 9l4 4 4-4M4 16.5h12",
  edit: "m4 16 .8-3.5 8.7-8.7 2.7 2.7-8.7 8.7zM11.8 5.5l2.7 2.7",
  expand: "m6 8 4 4 4-4",
  file: "M5 3h6l4 4v10H5zM11 3v4h4",
  folder: "M3 5h5l1.5 2H17v9H3z",
  gear: "M15.4 8.6 17.4 8.8 17.4 11.2 15.4 11.4 14.8 12.8 16.1 14.4 14.4 16.1 12.8 14.8 11.4 15.4 11.2 17.4 8.8 17.4 8.6 15.4 7.2 14.8 5.6 16.1 3.9 14.4 5.2 12.8 4.6 11.4 2.6 11.2 2.6 8.8 4.6 8.6 5.2 7.2 3.9 5.6 5.6 3.9 7.2 5.2 8.6 4.6 8.8 2.6 11.2 2.6 11.4 4.6 12.8 5.2 14.4 3.9 16.1 5.6 14.8 7.2zM10 7.7a2.3 2.3 0 1 0 0 4.6 2.3 2.3 0 0 0 0-4.6z",
  globe: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM3 10h14M10 3c-3.5 4-3.5 10 0 14 3.5-4 3.5-10 0-14z",
  info: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM10 9.5v4M10 6.7v.1",
  left: "m12 5-5 5 5 5",
  link: "m8 12 4-4M9 6l1.2-1.2a3.5 3.5 0 0 1 5 5L14 11M11 14l-1.2 1.2a3.5 3.5 0 0 1-5-5L6 9",
  menu: "M3.5 4.5h13v11h-13zM8 4.5v11",
  more: "M4.6 10h.8M9.6 10h.8M14.6 10h.8",
  pause: "M7 5v10M13 5v10",
  play: "M6.5 4.5v11l9-5.5z",
  plus: "M10 4v12M4 10h12",
  redo: "M16 10a6 6 0 1 1-2-4.5L16 7.5M16 3.5v4h-4",
  right: "m8 5 5 5-5 5",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM13 13l3.5 3.5",
  settings:
    "M3.5 6.5H11M15 6.5h1.5M3.5 13.5H5M9 13.5h7.5M13 4.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM7 11.5a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  shield: "M10 2.8 4 5v5c0 3.4 2.4 5.9 6 7.2 3.6-1.3 6-3.8 6-7.2V5z",
  shielded: "M10 2.8 4 5v5c0 3.4 2.4 5.9 6 7.2 3.6-1.3 6-3.8 6-7.2V5zM7.5 10l1.8 1.8 3.2-3.6",
  stop: "M6 6h8v8H6z",
  tally: "M5 4.5v11M8.3 4.5v11M11.7 4.5v11M15 4.5v11M2.5 13l15-6",
  trash: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6L14.5 6",
  up: "M10 16V4M5 9l5-5 5 5",
  upload: "M10 13V3M6 7l4-4 4 4M4 16.5h12",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  onClick: () => void;
  disabled?: boolean;
}

export function IconButton({ icon, label, onClick, disabled = false }: IconButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
