# The gate's settings, for Compose and systemd. `sqlgate serve --help` lists them all.
# SIGHUP reloads limits, profiles and certificates.

# The demo sandboxes' passwords would be printed to the log.
demo: false

statement_timeout: 10s
max_storage: 100MB
