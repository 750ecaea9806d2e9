export type { Action, Answer, Happened, Result, State } from "./answers.js";
export { Client, type ClientOptions, type Report, type Submission } from "./client.js";
export * from "./errors.js";
export { ExactNumber } from "./exact.js";
export { Gate, type GuardOptions } from "./gate.js";
