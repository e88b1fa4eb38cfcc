import type { Bytes, Integer } from "./index.js";

export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">=";
/** A way to compare stored bytes. */
export interface Comparator {
  readonly text: string;
}
/** A test reads `stored op operand`. Plain bytes are compared bytewise. */
export type Operand = Bytes | Comparator;

export interface Filters {
  /** Compares only as many stored bytes as `prefix` has. */
  startsWith(prefix: Bytes): Comparator;
  /** Equal if the stored text contains `text`, in any case. */
  contains(text: Bytes): Comparator;
  /** Equal if the pattern, in Java's syntax, matches anywhere in the stored text. */
  regex(pattern: Bytes, options?: { ignoreCase?: boolean }): Comparator;
  /** Compares a stored counter as a signed number. */
  number(value: Integer): Comparator;
  /** Any comparator of the filter language, such as `bitand`. */
  comparator(kind: string, operand: Bytes): Comparator;

  allOf(...filters: Bytes[]): Buffer;
  anyOf(...filters: Bytes[]): Buffer;
  /** Drops a whole row if `filter` drops any of its cells. */
  skip(filter: Bytes): Buffer;
  /** Ends the scan at the first thing that `filter` drops. */
  takeWhile(filter: Bytes): Buffer;

  /**
   * Rows whose `column` passes a test; the read must include that column. Rows that lack it are
   * dropped unless `keepMissing`, and `exclude` leaves it out of the result.
   */
  where(
    column: Bytes,
    op: Operator,
    operand: Operand,
    options?: { keepMissing?: boolean; anyVersion?: boolean; exclude?: boolean },
  ): Buffer;
  /** Rows whose key passes a test. */
  row(op: Operator, operand: Operand): Buffer;
  prefix(prefix: Bytes): Buffer;
  /** Rows up to and including `key`. */
  stopAfter(key: Bytes): Buffer;
  /** Rows that fit `key`. The mask has 0 for a fixed byte and 1 for any. */
  fuzzyRow(key: Bytes, mask: Bytes): Buffer;
  /** The first so many rows. */
  page(rows: Integer): Buffer;
  /** Each row with this chance, from 0 to 1. */
  randomRows(chance: number): Buffer;

  family(op: Operator, operand: Operand): Buffer;
  qualifier(op: Operator, operand: Operand): Buffer;
  value(op: Operator, operand: Operand): Buffer;
  /** The cells of one column whose value passes a test. */
  columnValue(column: Bytes, op: Operator, operand: Operand): Buffer;
  /** Cells whose qualifier begins with any of the prefixes. */
  columnPrefix(...prefixes: Bytes[]): Buffer;
  /** Cells whose qualifier lies from `start` up to `stop`. An empty end is open. */
  columnRange(
    start: Bytes,
    stop: Bytes,
    options?: { includeStart?: boolean; includeStop?: boolean },
  ): Buffer;
  /** `limit` columns of each row, from a position or from a qualifier. */
  columnPage(limit: number, from?: number | Bytes): Buffer;
  /** Cells stamped like a version of `column`, or like one that passes a test. */
  dependentColumn(
    column: Bytes,
    options?: { exclude?: boolean; op?: Operator; value?: Operand },
  ): Buffer;
  timestamps(...timestamps: Integer[]): Buffer;
  /** Empties each value. */
  keyOnly(): Buffer;
  /** The first cell of each row. */
  firstKeyOnly(): Buffer;
}
