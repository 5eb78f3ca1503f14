// What the page asks of an editor. Places count UTF-16 units from 0, and every line ends with LF.

export interface Range {
  from: number;
  to: number;
}

export interface EditorOptions {
  text: string;
  engine: string;
  label: string;
  changed(): void;
}

export interface Editor {
  dom: HTMLElement;
  text(): string;
  selection(): Range;
  /** Takes the focus, and shows the cursor there. */
  moveTo(place: number): void;
  focus(): void;
  /** Marks what was last run, and where it failed, until the text changes. */
  mark(marks: { ran?: Range; error?: { at: number; message: string } }): void;
  /** Gives the names to complete. */
  setSchema(objects: Api<"Object">[]): void;
  destroy(): void;
}
