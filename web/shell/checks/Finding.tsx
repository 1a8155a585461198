import "./checks.css";
import type { ComponentChildren } from "preact";
import { Formula } from "../markdown/Formula";
import { Icon, type IconName } from "../ui/Icon";

interface Props {
  kind: string;
  icon: IconName;
  title: string;
  /** LaTeX that follows the title. */
  formula?: string;
  children: ComponentChildren;
}

/** A line under a reply that opens to show more. */
export function Finding(props: Props) {
  return (
    <details class={`finding ${props.kind}`}>
      <summary>
        <Icon name={props.icon} />
        {props.title}
        <Icon name="expand" />
        {props.formula && (
          <span class="worked">
            <Formula span={{ kind: "inline", source: props.formula, tex: props.formula }} />
          </span>
        )}
      </summary>
      {props.children}
    </details>
  );
}
