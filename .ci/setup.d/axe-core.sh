# The browser tests check every page with axe-core, and look for it in this place.
axe_version=4.14.1
if [[ ! -s $cache/axe-core-$axe_version/node_modules/axe-core/axe.min.js ]]; then
  command -v npm >/dev/null || apt_install npm
  npm install --silent --no-save --no-audit --no-fund --ignore-scripts --prefix "$cache/axe-core-$axe_version" "axe-core@$axe_version"
fi
ln -sf "axe-core-$axe_version/node_modules/axe-core/axe.min.js" "$cache/axe.min.js"
