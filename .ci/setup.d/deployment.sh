# The tests in internal/deployment run these.
apt_install nginx pgbouncer
