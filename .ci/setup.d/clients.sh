# The tools that test, lint and type-check the Python and TypeScript clients and the plug-ins.
# Python is the oldest that the client supports.
client_conda=(python=3.10 pip flit-core=3.12 ruff=0.16.9)
client_npm=(typescript@7.1.2 @biomejs/biome@2.6.11 pyright@1.1.414 @types/node@22.20.8)
if [[ $(cat "$cache/clients/installed" 2>/dev/null) != "${client_conda[*]} ${client_npm[*]}" ]]; then
  command -v micromamba >/dev/null || { echo 'Install micromamba: ruff and Python come from conda-forge.'; return 1; }
  command -v npm >/dev/null || apt_install npm
  rm -rf "$cache/clients"
  micromamba create -q -y -p "$cache/clients/python" -c conda-forge "${client_conda[@]}" &
  npm install --loglevel error --no-save --no-audit --no-fund --ignore-scripts --prefix "$cache/clients" "${client_npm[@]}" >/dev/null
  wait $!
  echo "${client_conda[*]} ${client_npm[*]}" >"$cache/clients/installed"
fi
