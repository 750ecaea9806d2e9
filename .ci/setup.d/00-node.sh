# Some peers need Node 22, which Debian 12 lacks. Tests look for it at $cache/node/bin/node.
node_version=22.22.3
if [[ $("$cache/node/bin/node" --version 2>/dev/null) != "v$node_version" ]]; then
  command -v micromamba >/dev/null || { echo 'Install micromamba: Node 22 comes from conda-forge.'; return 1; }
  micromamba create -q -y -p "$cache/node" -c conda-forge "nodejs=$node_version"
fi
