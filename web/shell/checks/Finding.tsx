import "./checks.css";
import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "../ui/Icon";

/** A line under a reply that opens to show more. */
export function Finding(props: { kind: string; icon: IconName; title: string; children: ComponentChildren }) {
  return (
    <details class={`finding ${props.kind}`}>
      <summary>
        <Icon name={props.icon} />
        {props.title}
        <Icon name="expand" />
      </summary>
      {props.children}
    </details>
  );
}
