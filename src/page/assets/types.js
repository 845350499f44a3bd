/**
 * The shapes of the page's data, as page/data.rs writes them. Times are microseconds since 1970, in UTC.
 *
 * @typedef {[number | null, string | null, string, number, number, number, string, string | [number, number], string | null]} RecordRow
 *
 * @typedef {object} LogRecord
 * @property {number | null} time
 * @property {string | null} host
 * @property {string} service
 * @property {number} level From 0 for trace to 5 for fatal; -1 for none.
 * @property {string} key Its source's number and its line.
 * @property {string} place
 * @property {string} text
 * @property {string} message
 * @property {string | null} signature
 *
 * @typedef {object} LaneData
 * @property {string | null} host
 * @property {string} service
 * @property {[number, number][]} covered
 * @property {number[]} all
 * @property {number[]} warnings
 * @property {number[]} errors
 *
 * @typedef {{first: number, last: number, count: number}} Cell
 * @typedef {{time: number, host: string | null, service: string, kind: string, what: string | null}} Mark
 * @typedef {{covered: [number, number][], all: Cell[], warnings: Cell[], errors: Cell[], marks: Mark[]}} Activity
 * @typedef {Activity & {host: string | null, service: string}} Lane
 * @typedef {{title: string, first: number, last: number, error: [number, number], note: string}} Incident
 * @typedef {{name: string, minutes: number}} Zone
 *
 * @typedef {object} TraceRow
 * @property {number} depth
 * @property {string | null} id
 * @property {string | null} hop_reason
 * @property {string | null} reason
 * @property {boolean} inferred
 * @property {string | null} host
 * @property {string | null} service
 * @property {number | null} first
 * @property {number | null} last
 * @property {string | null} request
 * @property {number | null} status
 * @property {number} records
 * @property {string | null} error
 * @property {boolean} is_first_error
 *
 * @typedef {{subject: string, rows: TraceRow[], notes: string[], records: [number, number][]}} Trace
 * @typedef {{records: RecordRow[], sources: Record<string, string>}} Records
 *
 * @typedef {object} Overview
 * @property {boolean} live
 * @property {boolean} whole
 * @property {string} bundles
 * @property {number} first
 * @property {number} last
 * @property {Zone[]} zones
 * @property {LaneData[]} lanes
 * @property {Mark[]} marks
 * @property {Incident[]} incidents
 * @property {Trace[]} traces
 */
export {};
