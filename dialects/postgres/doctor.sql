-- One row per check: whether it is unsafe (or only advice), what is wrong, and the fix.
-- $1 is the hardened template, $2 and $3 are the groups, and $4 is the limit on temporary files.
WITH admin AS (
    SELECT *, current_setting('server_version_num')::int AS version, EXISTS (SELECT FROM pg_database WHERE datname = $1) AS hardened
    FROM pg_roles WHERE rolname = current_user
), sandboxes AS (
    SELECT * FROM pg_roles WHERE rolname ~ '^sg[a-z0-9]{16}$'
)
SELECT true, 'The server is older than PostgreSQL 15, and reads some text differently from the validator.', 'Upgrade the server.'
FROM admin WHERE version < 150000
UNION ALL
SELECT true, 'The admin cannot make databases and roles.', format('ALTER ROLE %I CREATEDB CREATEROLE;', rolname)
FROM admin WHERE NOT (rolsuper OR rolcreatedb AND rolcreaterole)
UNION ALL
SELECT true, format('There is no hardened template (%s), so only the validator keeps learners from routines, advisory locks and the list of sessions.', $1::text),
       'Start the gate once with a superuser in the upstream URL and create a sandbox, which makes the template. Then go back to this admin.'
FROM admin WHERE NOT hardened AND NOT rolsuper
UNION ALL
SELECT true, format('The admin cannot grant %s, which profiles and dataset loads need.', g.rolname), format('GRANT %I TO %I WITH ADMIN OPTION;', g.rolname, a.rolname)
FROM admin a, pg_roles g WHERE g.rolname IN ($2, $3) AND version >= 160000 AND NOT a.rolsuper AND NOT pg_has_role(g.oid, 'MEMBER WITH ADMIN OPTION')
UNION ALL
SELECT true, format('Any account can connect to the database %s.', datname), format('REVOKE ALL ON DATABASE %I FROM PUBLIC;', datname)
FROM pg_database WHERE datallowconn AND has_database_privilege('public', oid, 'CONNECT')
UNION ALL
SELECT true, 'Nothing bounds the temporary files of a large sort or join.', format('ALTER SYSTEM SET temp_file_limit = %L; SELECT pg_reload_conf();', $4::text)
FROM admin WHERE NOT rolsuper AND current_setting('temp_file_limit') = '-1'
UNION ALL
SELECT true, 'Prepared transactions are on. They outlive their session, and keep a database from being dropped.', 'Set max_prepared_transactions = 0 and restart the server.'
WHERE current_setting('max_prepared_transactions') <> '0'
UNION ALL
SELECT true, format('The sandbox account %s has server-wide rights.', rolname), format('ALTER ROLE %I NOSUPERUSER NOCREATEDB NOCREATEROLE NOREPLICATION NOBYPASSRLS;', rolname)
FROM sandboxes WHERE rolsuper OR rolcreatedb OR rolcreaterole OR rolreplication OR rolbypassrls
UNION ALL
SELECT true, format('The sandbox account %s is a member of %s.', s.rolname, g.rolname), format('REVOKE %I FROM %I;', g.rolname, s.rolname)
FROM sandboxes s JOIN pg_auth_members m ON m.member = s.oid JOIN pg_roles g ON g.oid = m.roleid WHERE g.rolname NOT IN ($2, $3)
UNION ALL
SELECT false, format('New databases are in %s, so they cannot hold all text.', pg_encoding_to_char(encoding)), 'Make the cluster with initdb --encoding UTF8.'
FROM pg_database WHERE datname = 'template0' AND pg_encoding_to_char(encoding) <> 'UTF8'
UNION ALL
SELECT false, format('The server takes %s connections, and each connection of a learner needs one.', current_setting('max_connections')), 'Raise max_connections and restart the server.'
WHERE current_setting('max_connections')::int < 200
UNION ALL
SELECT false, 'JIT compilation is on, and a statement cannot be cancelled while it is being compiled.', 'ALTER SYSTEM SET jit = off; SELECT pg_reload_conf();'
WHERE current_setting('jit')::bool
