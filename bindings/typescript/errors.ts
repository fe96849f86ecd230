import type { Code, ErrorKind, Finding, OperationState } from "./types.js";

/** A failure, as the native side reports it. */
export interface Failure {
  kind: ErrorKind;
  code: string;
  message: string;
  subject?: string;
  help?: string | null;
  line?: number | null;
  column?: number | null;
  findings?: Finding[];
  operation?: OperationState;
}

/**
 * Any failure of poolwright's. An argument of the wrong shape is a `TypeError` instead.
 * Its `cause` is the reason of an abort, or what a token callback threw.
 */
export class PoolwrightError extends Error {
  /** The stable, kebab-case name of the failure. */
  readonly code: Code;
  /** What sort of failure it is. */
  readonly kind: ErrorKind;
  /** What the message starts by naming, such as a field. */
  readonly subject: string | null;
  /** What can be done about it. */
  readonly help: string | null;
  /** The line at fault in a text, counted from 1. */
  readonly line: number | null;
  /** The column in that line. */
  readonly column: number | null;
  /** The findings that explain it. */
  readonly findings: Finding[];
  /** The id of a migration or rollback that failed, and what it had done. */
  readonly operation: OperationState | null;

  constructor(failure: Failure, options?: { cause?: unknown }) {
    super(failure.message, options);
    this.name = failure.kind === "cancelled" ? "AbortError" : "PoolwrightError";
    this.code = failure.code as Code;
    this.kind = failure.kind;
    this.subject = failure.subject ?? null;
    this.help = failure.help ?? null;
    this.line = failure.line ?? null;
    this.column = failure.column ?? null;
    this.findings = failure.findings ?? [];
    this.operation = failure.operation ?? null;
  }
}

export function wrongArgument(message: string): TypeError {
  return Object.assign(new TypeError(message), { code: "invalid-request" });
}

export function cancelled(reason: unknown): PoolwrightError {
  const message = "stopped before the work began";
  return new PoolwrightError({ kind: "cancelled", code: "cancelled", message }, { cause: reason });
}
