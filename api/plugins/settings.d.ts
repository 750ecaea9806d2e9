/** `yesonce setup` writes this at the top of each plug-in. */
declare const settings: { argv: [string, ...string[]]; tools: string; timeoutMs: number };
