// The editor, with findings underlined and the winning rule marked.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Compartment } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import type { Finding } from "../../lib/index.js";

const theme = EditorView.theme({
  "&": { background: "var(--sunken)", borderRadius: "6px", maxHeight: "26rem", fontSize: "0.87rem" },
  "&.cm-focused": { outline: "2px solid var(--accent)" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content.cm-content": { caretColor: "var(--text)", minHeight: "12rem" },
  ".cm-gutters.cm-gutters": { background: "var(--sunken)", color: "var(--faint)", border: "0" },
  ".cm-tooltip.cm-tooltip": { background: "var(--card)", border: "1px solid var(--line)" },
  ".winner": { background: "color-mix(in srgb, var(--good) 16%, transparent)" },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--faint)" },
  { tag: tags.propertyName, color: "var(--accent)", fontWeight: "600" },
  { tag: tags.string, color: "var(--second)" },
]);

export class Editor {
  readonly #view: EditorView;
  readonly #winners = new Compartment();

  constructor(host: HTMLElement, onChange: (text: string) => void) {
    // In a shadow root CodeMirror adopts its styles, and so needs no inline style sheet.
    // The policy allows style attributes, which the browser itself sets when typing over a selection.
    const root = host.attachShadow({ mode: "open" });
    const extensions = [
      lineNumbers(),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      yaml(),
      syntaxHighlighting(colours),
      theme,
      this.#winners.of([]),
      EditorView.contentAttributes.of({ "aria-label": "Priorities" }),
      EditorView.updateListener.of((it) => it.docChanged && onChange(it.state.doc.toString())),
    ];
    this.#view = new EditorView({ root, parent: root, extensions });
  }

  setText(insert: string): void {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert } });
  }

  mark(findings: Finding[], winningLines: number[]): void {
    const { state } = this.#view;
    const isThere = (line: number | null): line is number => !!line && line <= state.doc.lines;
    const diagnostics = findings.flatMap(({ line, column, length, severity, message, help }): Diagnostic[] => {
      if (!isThere(line)) {
        return [];
      }
      // Columns count characters, and the editor counts UTF-16 units.
      const { from, text } = state.doc.line(line);
      const offset = (characters: number) => from + Array.from(text).slice(0, characters).join("").length;
      const start = (column ?? 1) - 1;
      const full = help ? `${message}\n${help}` : message;
      return [{ from: offset(start), to: offset(start + (length ?? 1)), severity, message: full }];
    });
    const winner = Decoration.line({ class: "winner" });
    const lines = [...new Set(winningLines)].filter(isThere).map((n) => winner.range(state.doc.line(n).from));
    const effects = this.#winners.reconfigure(EditorView.decorations.of(Decoration.set(lines, true)));
    this.#view.dispatch(setDiagnostics(state, diagnostics), { effects });
  }
}
