// The editor, with findings underlined and the winning rule marked.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, StateEffect, StateField, type Transaction } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import type { Finding } from "../../lib/index.js";

const theme = EditorView.theme({
  "&": { background: "var(--sunken)", borderRadius: "6px", maxHeight: "26rem", fontSize: "0.87rem" },
  "&.cm-focused": { outline: "2px solid var(--accent)" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content.cm-content": { caretColor: "var(--text)", minHeight: "12rem" },
  ".cm-gutters.cm-gutters": { background: "var(--sunken)", color: "var(--faint)", border: "0" },
  ".cm-tooltip.cm-tooltip": { background: "var(--card)", border: "1px solid var(--line)" },
  ".winner": { background: "color-mix(in srgb, var(--good) 11%, transparent)" },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--faint)" },
  { tag: tags.propertyName, color: "var(--accent)", fontWeight: "600" },
  { tag: tags.string, color: "var(--second)" },
]);

const setWinners = StateEffect.define<DecorationSet>();

/** The marks follow each edit until the next ranking comes, so they never lie outside the text. */
const winners = StateField.define({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) => effects.find((effect) => effect.is(setWinners))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export interface Edit {
  text: string;
  isPasted: boolean;
  /** Whether nothing is left of the text before. */
  isReplaced: boolean;
}

const isPaste = (transaction: Transaction) => transaction.isUserEvent("input.paste") || transaction.isUserEvent("input.drop");

function editOf({ state, startState, changes, transactions }: ViewUpdate): Edit {
  let removed = 0;
  changes.iterChangedRanges((from, to) => (removed += to - from));
  const isReplaced = removed === startState.doc.length;
  const isPasted = transactions.some(isPaste);
  return { text: state.doc.toString(), isPasted: isPasted || isReplaced, isReplaced };
}

/** Whether a pasted text is a whole file, and not a rule or a part of one. */
const isDocument = (text: string) => /^\s*\{|^[ \t]*[^\s#-][^\n]*:(\s|$)/m.test(text);

/** A document that is pasted into `example` takes its place, wherever the cursor is. */
function replacing(example: string): Extension {
  return EditorState.transactionFilter.of((transaction) => {
    const { doc } = transaction.startState;
    let insert = "";
    transaction.changes.iterChanges((_from, _to, _start, _end, text) => (insert += text.toString()));
    const isReplacement = isPaste(transaction) && doc.toString() === example && isDocument(insert);
    return isReplacement ? { changes: { from: 0, to: doc.length, insert }, selection: { anchor: insert.length }, userEvent: "input.paste" } : transaction;
  });
}

export class Editor {
  readonly #view: EditorView;
  readonly #extensions: Extension;

  constructor(host: HTMLElement, example: string, onChange: (edit: Edit) => void) {
    // In a shadow root CodeMirror adopts its styles, and so needs no inline style sheet.
    // The policy allows style attributes, which the browser itself sets when typing over a selection.
    const root = host.attachShadow({ mode: "open" });
    this.#extensions = [
      lineNumbers(),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      yaml(),
      syntaxHighlighting(colours),
      theme,
      winners,
      replacing(example),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Priorities" }),
      EditorView.updateListener.of((it) => it.docChanged && onChange(editOf(it))),
    ];
    this.#view = new EditorView({ root, parent: root });
  }

  /** Starts on another text, with nothing to undo. */
  reset(doc: string): void {
    this.#view.setState(EditorState.create({ doc, extensions: this.#extensions }));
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
    const effects = setWinners.of(Decoration.set(lines, true));
    this.#view.dispatch(setDiagnostics(state, diagnostics), { effects });
  }
}
