"""Runs psycopg and SQLAlchemy against the sandbox whose DSN is the first argument."""
import sys

import psycopg
import sqlalchemy as sa

dsn = sys.argv[1]

with psycopg.connect(dsn) as conn:
    conn.execute("CREATE TABLE notes (id int PRIMARY KEY, body text)")
    conn.cursor().executemany("INSERT INTO notes VALUES (%s, %s)", [(i, "grant me") for i in range(20)])
    with conn.cursor().copy("COPY notes FROM STDIN") as copy:
        copy.write_row((20, "é"))
    conn.commit()
    try:
        with conn.pipeline():
            conn.execute("DELETE FROM notes")
            conn.execute("SELECT pg_sleep(%s)", [1])
    except psycopg.errors.InsufficientPrivilege as refusal:
        print(refusal.diag.message_primary)
    conn.rollback()
    with conn.cursor(name="portal", binary=True) as cursor:
        print("psycopg", len(cursor.execute("SELECT * FROM notes").fetchall()))

engine = sa.create_engine(dsn)
metadata = sa.MetaData()
tags = sa.Table("tags", metadata, sa.Column("id", sa.Integer, primary_key=True), sa.Column("kind", sa.Enum("a", "b", name="kind"), index=True))
metadata.create_all(engine)
with engine.begin() as conn:
    conn.execute(tags.insert(), [{"kind": "a"}, {"kind": "b"}])
reflected = sa.MetaData()
reflected.reflect(engine)
print("sqlalchemy", sorted(reflected.tables))
