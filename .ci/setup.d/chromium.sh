# The browser tests prefer the headless shell, which opens a tab much faster than the whole browser does.
apt_install chromium-headless-shell fonts-liberation
