#!/usr/bin/env bash
# Puts the servers and clients that sqlgate runs and is tested with into .tools/bin.
#
#   scripts/tools.sh [serve] [test] [lint] [bench] [frameworks]
#
# A program that is already installed is linked. The others are unpacked under
# .tools from Debian's packages, conda-forge or npm, so nothing needs root and
# no system service starts. Only the serve group succeeds with programs
# missing, because the gate serves whichever engines it has. The frameworks
# group is large, so it is fetched only when it is named.
set -euo pipefail
shopt -s nullglob
umask 022

cd "$(dirname "$0")/.."
mkdir -p .tools/bin
tools=$(cd .tools && pwd -P)
bin=$tools/bin
apt=$tools/apt
debian=$tools/debian
log=$tools/install.log

# wrap NAME PROGRAM [VAR=VALUE...] writes a script that execs PROGRAM. The shell
# words in $leading go before the caller's arguments. The argument in $trailing goes
# last, since MariaDB wants --no-defaults first.
wrap() {
	local name=$1 program=$2 setting
	shift 2
	[ -x "$program" ] || return 1
	{
		echo '#!/bin/sh'
		for setting; do echo "export ${setting%%=*}=\"${setting#*=}\""; done
		echo "exec \"$program\"${leading:+ $leading} \"\$@\"${trailing:+ \"$trailing\"}"
	} >"$bin/.$name"
	chmod +x "$bin/.$name"
	mv -f "$bin/.$name" "$bin/$name"
}

have() {
	local name
	for name; do [ -x "$bin/$name" ] || return 1; done
}

# installed NAME... links the programs if the system has every one of them.
installed() {
	local name dir found paths=() dirs
	IFS=: read -ra dirs <<<"$PATH:/usr/sbin"
	for name; do
		found=
		for dir in /usr/lib/postgresql/*/bin "${dirs[@]}"; do
			if [ -x "$dir/$name" ] && [ ! "$dir" -ef "$bin" ]; then
				found=$dir/$name
				break
			fi
		done
		[ -n "$found" ] || return 1
		paths+=("$found")
	done
	ln -sf "${paths[@]}" "$bin/"
}

private_apt() {
	apt-get -q -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
		-o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" \
		-o Dir::Cache::Archives="$apt/archives" "$@"
}

update_apt() {
	command -v apt-get >/dev/null || return 1
	mkdir -p "$apt"/{lists,archives}/partial
	if [ -z "${apt_updated:-}" ]; then
		# One unreachable source fails the update, while the others may serve.
		private_apt update || true
		apt_updated=yes
	fi
}

# unpack_debs PACKAGE... unpacks packages, and those of their dependencies that
# the system lacks, under .tools/debian.
unpack_debs() {
	update_apt && mkdir -p "$debian" || return 1
	private_apt install --yes --download-only --no-install-recommends --reinstall "$@" || return 1
	local deb
	for deb in "$apt"/archives/*.deb; do
		# A C library only works with the loader it was built with.
		[[ $deb == */libc6_* ]] || dpkg -x "$deb" "$debian" || return 1
		rm "$deb"
	done
}

# wrap_debs "NAME..." [VAR=VALUE...] wraps programs unpacked by unpack_debs.
wrap_debs() {
	local names=$1 name dir libraries=
	shift
	for dir in "$debian"/{usr/,}lib/*-linux-gnu*{,/pulseaudio,/systemd}; do libraries+=${libraries:+:}$dir; done
	for name in $names; do
		for dir in "$debian"/usr/{lib/postgresql/*/bin,lib/chromium,sbin,bin}; do
			wrap "$name" "$dir/$name" "LD_LIBRARY_PATH=${libraries:-$debian/usr/lib}" "$@" && continue 2
		done
		return 1
	done
}

# from_debian "PACKAGE..." NAME...
from_debian() {
	local packages
	read -ra packages <<<"$1"
	shift
	unpack_debs "${packages[@]}" && wrap_debs "$*"
}

# from_conda "SPEC..." NAME... installs conda-forge packages in a prefix that is
# named after the first. A NAME of the form psql:psql-18 renames the program.
from_conda() {
	local specs name prefix
	read -ra specs <<<"$1"
	prefix=$tools/conda/${specs[0]//[^a-z0-9]/-}
	shift
	command -v micromamba >/dev/null || return 1
	rm -rf "$prefix"
	micromamba create --yes --quiet --root-prefix "$tools/conda/.root" --prefix "$prefix" \
		--override-channels --channel conda-forge "${specs[@]}" || return 1
	for name; do wrap "${name#*:}" "$prefix/bin/${name%:*}" || return 1; done
}

# from_npm DIRECTORY PACKAGE...
from_npm() {
	local prefix=$tools/npm/$1
	shift
	command -v npm >/dev/null || return 1
	mkdir -p "$prefix"
	npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --save-exact "$@"
}

get_postgres() { installed "$@" || from_debian postgresql "$@" || from_conda postgresql=18 "$@"; }
get_redis() { installed "$@" || from_debian "redis-server redis-tools" "$@" || from_conda redis-server=8 "$@"; }
get_mongod() { installed "$@" || from_conda mongodb=8.0 "$@"; }
get_mongo_tools() { installed "$@" || from_conda mongo-tools=100.13 "$@"; }
get_mysql() { from_conda mysql-client=9 "$@"; }
get_postgres_18() { from_conda postgresql=18 postgres:postgres-18 initdb:initdb-18 psql:psql-18 pg_dump:pg_dump-18 pg_restore:pg_restore-18; }
get_postgres_14() { from_conda postgresql=14 postgres:postgres-14 initdb:initdb-14 psql:psql-14; }
get_redis_8() { from_conda redis-server=8 redis-server:redis-server-8 redis-cli:redis-cli-8; }
get_compose() { installed "$@" || from_conda docker-compose "$@"; }
get_systemd() { installed "$@" || from_debian systemd "$@"; }
get_package() { installed "$1" || from_debian "$1" "$1"; }

get_mariadb() {
	installed "$@" && return
	from_debian "mariadb-server mariadb-client" mariadb mariadb-dump &&
		trailing=--basedir=$debian/usr wrap_debs "mariadbd mariadb-install-db"
}

# From 11.4 on, MariaDB's clients demand TLS. Debian 13 has them, so they are unpacked
# from the system's mirror into a root of their own, with the C library that they need.
get_mariadb_11() {
	local name mirror root=$tools/trixie deb
	if [[ $("$bin/mariadb" --version) =~ from\ (11\.[4-9]|1[2-9])\. ]]; then
		for name; do ln -sf "${name%-11}" "$bin/$name"; done
		return
	fi
	update_apt || return 1
	# shellcheck disable=SC2016 # apt expands it.
	mirror=$(private_apt indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	local apt=$root/apt
	mkdir -p "$apt"/{lists,archives}/partial
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$apt/sources.list"
	: >"$apt/status"
	local alone=(-o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Status="$apt/status")
	private_apt "${alone[@]}" update &&
		private_apt "${alone[@]}" install --yes --download-only --no-install-recommends mariadb-client || return 1
	for deb in "$apt"/archives/*.deb; do dpkg -x "$deb" "$root" || return 1; done
	rm -r "$apt"
	local loader=("$root"/usr/lib/*-linux-gnu*/ld-linux*)
	for name; do
		leading="--library-path \"${loader[0]%/*}\" \"$root/usr/bin/${name%-11}\"" wrap "$name" "${loader[0]}" || return 1
	done
}

get_mongosh() {
	installed mongosh && return
	from_npm mongosh mongosh@2.5.10 && wrap mongosh "$tools/npm/mongosh/node_modules/.bin/mongosh"
}

get_sysbench() {
	installed sysbench && return
	unpack_debs sysbench && wrap_debs sysbench "LUA_PATH=$debian/usr/share/sysbench/?.lua;;"
}

# wrap_python NAME wraps Debian's Python, with the modules that unpack_debs has unpacked.
wrap_python() {
	local python=/usr/bin/python3 libraries=("$debian"/usr/lib/*-linux-gnu*)
	[ -x $python ] || python=$debian$python
	wrap "$1" "$python" "PYTHONPATH=$debian/usr/lib/python3/dist-packages" \
		"LD_LIBRARY_PATH=${libraries[0]:-$debian/usr/lib}"
}

get_python_clients() { unpack_debs python3-{psycopg,psycopg2,pymysql,redis,pymongo,sqlalchemy} && wrap_python python-clients; }
get_mycli() { unpack_debs mycli && leading="\"$debian/usr/bin/mycli\"" wrap_python mycli; }

get_node_clients() {
	from_npm clients pg@8.23.1 mysql2@3.27.0 ioredis@5.11.1 mongodb@6.22.0 mongoose@8.24.15 &&
		wrap node-clients "$(command -v node)" "NODE_PATH=$tools/npm/clients/node_modules"
}

get_node_mcp() {
	from_npm mcp @modelcontextprotocol/sdk@1.32.2 && wrap node-mcp "$(command -v node)" "NODE_PATH=$tools/npm/mcp/node_modules"
}

get_python_frameworks() {
	from_conda "django=6.0 sqlalchemy=2.0 pandas=3.0 psycopg=3.3 mysqlclient=2.2" python:python-frameworks
}

get_node_frameworks() {
	local modules=$tools/npm/frameworks/node_modules
	from_npm frameworks drizzle-kit@0.31.11 drizzle-orm@0.45.4 typeorm@1.1.4 sequelize@6.37.8 mongoose@9.12.1 pg@8.23.1 mysql2@3.27.0 &&
		wrap node-frameworks "$(command -v node)" "NODE_PATH=$modules" &&
		wrap drizzle-kit "$modules/.bin/drizzle-kit" "NODE_PATH=$modules"
}

# unpacked PATTERN prints the first match under .tools/debian, or else the system's,
# since unpack_debs leaves out what the system already has.
unpacked() {
	local matches
	matches=$(compgen -G "$debian$1" || compgen -G "$1")
	echo "${matches%%$'\n'*}"
}

get_rails() {
	unpack_debs ruby-{railties,activerecord,pg,mysql2} || return 1
	local IFS=: libraries=("$debian"/usr/lib/*-linux-gnu*)
	local code=("$debian"/usr/lib/{,*-linux-gnu*/}ruby/{vendor_ruby/[0-9]*,vendor_ruby,[0-9]*})
	local gems=("$debian"/usr/lib/{,*-linux-gnu*/}ruby/gems/* "$debian"/usr/{share,lib/*-linux-gnu*}/rubygems-integration/*)
	# The empty last entry of GEM_PATH stands for the system's gems.
	wrap ruby-rails "$(unpacked /usr/bin/ruby)" "LD_LIBRARY_PATH=${libraries[*]}" "RUBYLIB=${code[*]}" "GEM_PATH=${gems[*]}:"
}

# phpmyadmin is PHP, serving phpMyAdmin at the address given with -S. It reads the config file that PMA_CONFIG names.
get_phpmyadmin() {
	unpack_debs phpmyadmin dbconfig-no-thanks || return 1
	local root=$debian/usr/share/phpmyadmin libraries=("$debian"/usr/lib/*-linux-gnu*) extension
	sed -i "s|'/etc/phpmyadmin/config.inc.php'|getenv('PMA_CONFIG')|" "$root/libraries/vendor_config.php"
	{
		echo "include_path=\".:$debian/usr/share/php:/usr/share/php\""
		for extension in ctype iconv mbstring mysqlnd mysqli xml; do
			echo "extension=\"$(unpacked "/usr/lib/php/*/$extension.so")\""
		done
	} >"$tools/php.ini"
	trailing=--docroot=$root wrap phpmyadmin "$(unpacked '/usr/bin/php[0-9]*')" \
		"LD_LIBRARY_PATH=${libraries[0]}" "PHPRC=$tools/php.ini" PHP_INI_SCAN_DIR=
}

get_pgjdbc() {
	installed java javac || from_conda openjdk=21 java javac || return 1
	unpack_debs libpostgresql-jdbc-java && wrap java-pgjdbc "$bin/java" "CLASSPATH=$debian/usr/share/java/postgresql.jar"
}

# The linter must be built with a Go at least as new as the one in go.mod.
get_linter() {
	from_conda golangci-lint=2.12.2 golangci-lint ||
		GOBIN=$bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
}

# need GETTER "NAME..." ADVICE gets the programs unless they are there.
need() {
	local names
	read -ra names <<<"$2"
	have "${names[@]}" && return
	lock
	have "${names[@]}" && return
	echo "tools: getting $2" >&2
	"get_$1" "${names[@]}" >>"$log" 2>&1 9>&- && have "${names[@]}" && return
	echo "tools: could not get $2 (see .tools/install.log). Install $3, then run make again." >&2
	return 1
}

# lock keeps two runs from unpacking into the same place.
lock() {
	if [ -z "${locked:-}" ] && command -v flock >/dev/null; then
		exec 9>"$tools/lock"
		flock 9
		locked=yes
	fi
}

micromamba="micromamba (https://mamba.readthedocs.io)"
npm="Node.js 20 or later with npm"
missing=0

group_serve() {
	need postgres "postgres initdb psql pg_dump pg_restore pgbench" "PostgreSQL (package postgresql)" || missing=1
	need redis "redis-server redis-cli redis-benchmark" "Redis (package redis-server or redis)" || missing=1
	need mariadb "mariadbd mariadb-install-db mariadb mariadb-dump" "MariaDB (package mariadb-server or mariadb)" || missing=1
	need mongod mongod "MongoDB 8.0, or $micromamba" || missing=1
	need mongosh mongosh "mongosh, or $npm" || missing=1
}

group_test() {
	group_serve
	need mongo_tools "mongoimport mongoexport mongodump" "MongoDB's database tools, or $micromamba" || missing=1
	need python_clients python-clients "Debian or Ubuntu, whose Python drivers the tests use" || missing=1
	need node_clients node-clients "$npm" || missing=1
	need node_mcp node-mcp "$npm" || missing=1
	need mysql mysql "$micromamba" || missing=1
	need mariadb_11 "mariadb-11 mariadb-dump-11" "Debian, or MariaDB's client 11.4 or later" || missing=1
	need postgres_18 "postgres-18 initdb-18 psql-18 pg_dump-18 pg_restore-18" "$micromamba" || missing=1
	need postgres_14 "postgres-14 initdb-14 psql-14" "$micromamba" || missing=1
	need redis_8 "redis-server-8 redis-cli-8" "$micromamba" || missing=1
	need sysbench sysbench sysbench || missing=1
	need package haproxy haproxy || missing=1
	need package curl curl || missing=1
	need package chromium chromium || missing=1
	need compose docker-compose "docker-compose, or $micromamba" || missing=1
	need systemd systemd-analyze systemd || missing=1
}

group_lint() {
	need linter golangci-lint "$micromamba" || missing=1
}

group_bench() {
	group_serve
	need sysbench sysbench sysbench || missing=1
	need mongo_tools mongodump "MongoDB's database tools, or $micromamba" || missing=1
	need package zip zip || missing=1
	local peer
	for peer in pgbouncer nutcracker haproxy; do need package $peer $peer || missing=1; done
}

group_frameworks() {
	group_serve
	need python_frameworks python-frameworks "$micromamba" || missing=1
	need node_frameworks "node-frameworks drizzle-kit" "$npm" || missing=1
	need rails ruby-rails "Debian or Ubuntu, whose Rails the tests use" || missing=1
	need phpmyadmin phpmyadmin "Debian or Ubuntu, whose phpMyAdmin the tests use" || missing=1
	need mycli mycli "Debian or Ubuntu, whose mycli the tests use" || missing=1
	need pgjdbc java-pgjdbc "Debian or Ubuntu, and a JDK or $micromamba" || missing=1
}

# Wrappers, conda prefixes and the linter's cache hold absolute paths, so a moved checkout starts over.
if [ -f "$tools/location" ] && [ "$(<"$tools/location")" != "$tools" ]; then
	rm -rf "${tools:?}"/{bin/*,conda,lint-cache,location}
fi
[ -f "$tools/location" ] || echo "$tools" >"$tools/location"

[ $# -gt 0 ] || set -- test lint bench
for group; do
	case $group in
	serve | test | lint | bench | frameworks) "group_$group" ;;
	*)
		echo "tools: unknown group $group; the groups are serve, test, lint, bench and frameworks" >&2
		exit 2
		;;
	esac
done
[ "$*" = serve ] || exit $missing
