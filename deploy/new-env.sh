#!/bin/sh
# Writes the random passwords that docker-compose.yml needs to .env, or to the file named.
set -eu
file=${1:-$(dirname "$0")/../.env}

if [ -e "$file" ]; then
	echo "$file is kept as it is: the servers take their passwords only on their first start" >&2
	exit 0
fi
umask 077
for name in POSTGRES MARIADB MARIADB_ROOT REDIS MONGODB; do
	echo "${name}_PASSWORD=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >"$file"
