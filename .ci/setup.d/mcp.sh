# The MCP tests with the tag `peers` run these programs, and look for them in $cache/mcp.
mcp_packages=(
  @modelcontextprotocol/sdk@1.32.3
  @modelcontextprotocol/client@2.6.0
  @modelcontextprotocol/conformance@0.1.16
  @modelcontextprotocol/server-filesystem@2026.8.31
  @modelcontextprotocol/server-memory@2026.8.31
  @modelcontextprotocol/server-everything@2026.8.31
)
if [[ $(cat "$cache/mcp/installed" 2>/dev/null) != "${mcp_packages[*]}" ]]; then
  command -v npm >/dev/null || apt_install npm
  npm install --silent --no-save --no-audit --no-fund --ignore-scripts --prefix "$cache/mcp" "${mcp_packages[@]}"
  echo "${mcp_packages[*]}" >"$cache/mcp/installed"
fi
