# The tests in internal/caller/agents run these coding agents, and look for each in $cache/agents/NAME.
# Their install scripts never run. Pi and the TypeScript client's tests need Node 22, which the package `node` brings.
install_agent() { # NAME PACKAGE [NPM-OPTION]...
  local dir=$cache/agents/$1
  [[ $(cat "$dir/installed" 2>/dev/null) != "$2" ]] || return 0
  command -v npm >/dev/null || apt_install npm
  npm install --loglevel error --no-save --no-audit --no-fund --prefix "$dir" "${@:2}" >/dev/null
  echo "$2" >"$dir/installed"
}
install_agent node node@22.23.3
install_agent claude-code @anthropic-ai/claude-code@2.1.358 --ignore-scripts
install_agent codex @openai/codex@0.177.3 --ignore-scripts
install_agent opencode opencode-ai@1.19.5 --ignore-scripts
install_agent pi @earendil-works/pi-coding-agent@1.10.0 --ignore-scripts
