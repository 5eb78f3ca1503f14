"""Runs the psql command line in the arguments on a terminal, and presses Tab."""
import os
import pty
import select
import sys

pid, terminal = pty.fork()
if pid == 0:
    os.execve(sys.argv[1], sys.argv[1:], {"TERM": "dumb", "HOME": os.environ["HOME"]})


def type_until(keys, expected):
    os.write(terminal, keys)
    seen = b""
    while expected not in seen:
        if not select.select([terminal], [], [], 60)[0]:
            sys.exit(f"typed {keys}, expected {expected}, saw {seen}")
        seen += os.read(terminal, 4096)


type_until(b"", b"=> ")
type_until(b"SELECT * FROM nam\t", b"names")
type_until(b"\x15UPDATE pets SET nam\t", b"name")
type_until(b"\x15SHOW work_m\t", b"work_mem")
type_until(b"\x15SET bytea_output TO he\t", b"hex")
os.write(terminal, b"\x15\\q\n")
os.waitpid(pid, 0)
print("completed")
