import { spawn } from "node:child_process";

/**
 * @typedef {Record<string, unknown>} Input
 * @typedef {{ session_id?: string, tool_use_id: string, tool_name: string, tool_input: Input, cwd?: string }} Call
 * @typedef {{ status?: "succeeded" | "failed", exit_code?: number | null, output?: string }} Outcome
 * @typedef {{ permissionDecision?: string, permissionDecisionReason?: string, updatedInput?: Input, additionalContext?: string }} Answer
 */

/**
 * Compiled for each call: a host skips a plug-in that fails to load, but blocks a call whose hook throws.
 * @param {string} name
 */
const hooked = (name) => new RegExp(`^(?:${settings.tools})$`).test(name);

/**
 * Resolves when the call may run, with its new input if a reviewer edited it. Anything else throws.
 * @param {Call} call
 * @param {AbortSignal} [signal]
 * @returns {Promise<Input | undefined>}
 */
export async function before(call, signal) {
  if (!hooked(call.tool_name)) return undefined;
  const answer = await runHook({ ...call, hook_event_name: "PreToolUse" }, signal);
  if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
  return answer.updatedInput;
}

/**
 * Reports an outcome, and resolves with whatever the model should be told besides. It never throws: the call has run.
 * @param {Call} call
 * @param {Outcome} outcome
 * @returns {Promise<string | undefined>}
 */
export async function after(call, outcome) {
  if (!hooked(call.tool_name)) return undefined;
  return runHook({ ...call, hook_event_name: "PostToolUse", tool_response: outcome }).then(
    (answer) => answer.additionalContext,
    messageOf,
  );
}

/**
 * Hosts keep their reference to the input, so an edit must change it in place.
 * @param {Input} input
 * @param {Input | undefined} edited
 */
export function applyEdit(input, edited) {
  if (!edited) return;
  for (const name of Object.keys(input)) delete input[name];
  Object.assign(input, edited);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {readonly { text?: string }[]} content */
export function textOf(content) {
  return content.map((block) => block.text ?? "").join("");
}

/**
 * @param {object} event
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answer>}
 */
async function runHook(event, signal) {
  const [program, ...args] = settings.argv;
  const child = spawn(program, args, { signal, timeout: settings.timeoutMs });
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  child.stdin.on("error", () => {}).end(JSON.stringify(event)); // its exit status tells of any failure
  const status = await new Promise((resolve) => child.on("error", resolve).on("close", resolve));
  if (status !== 0) throw new Error(stderr.trim() || `The Yesonce hook failed: ${messageOf(status)}`);
  return JSON.parse(stdout).hookSpecificOutput ?? {};
}
