# The e-mail tests deliver to Mailpit, and look for it in this place. conda-forge's build saves compiling it.
if command -v micromamba >/dev/null; then
  mailpit_home=$cache/mailpit-1.30.1
  [[ -x $mailpit_home/bin/mailpit ]] || micromamba create -q -y -p "$mailpit_home" -c conda-forge mailpit=1.30.1
else
  mailpit_home=$cache/mailpit-1.33.1
  [[ -x $mailpit_home/bin/mailpit ]] || GOBIN=$mailpit_home/bin go install github.com/axllent/mailpit@v1.33.1
fi
ln -sf "$mailpit_home/bin/mailpit" "$cache/mailpit"
