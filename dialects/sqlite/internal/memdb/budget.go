package memdb

import (
	"modernc.org/libc"
	"modernc.org/libc/sys/types"
)

// A block is charged to the DB that allocates it and credited to the one that
// frees it. They are the same, because each connection has a page cache of its own.
// Each block follows a word that holds its size.
// The budget counts the bytes that SQLite asks for. The allocator rounds small blocks up to a power of two, so a DB
// can take twice as much.

// SQLite asks about progress only in a program's loops, so refusing memory is
// what stops its parser, and a run of steps that copy values of largeBlock or more.
const largeBlock = 256 << 10

// charge reports whether db, which is nil for others' connections, may have n more bytes.
func (db *DB) charge(n int32) bool {
	if db == nil {
		return true
	}
	if n > 0 && db.running {
		if db.MemoryUsed()+int64(n) > db.limits.Memory || (!db.stepping || n >= largeBlock) && db.stopped() {
			return false
		}
	}
	db.used += int64(n)
	return true
}

func allocate(tls *libc.TLS, n int32) uintptr { return resize(tls, 0, 0, n) }

func reallocate(tls *libc.TLS, block uintptr, n int32) uintptr {
	return resize(tls, block-word, blockSize(tls, block), n)
}

func resize(tls *libc.TLS, header uintptr, from, to int32) uintptr {
	db := owner(tls)
	if !db.charge(to - from) {
		return 0
	}
	header = libc.Xrealloc(tls, header, types.Size_t(to)+word)
	if header == 0 {
		db.charge(from - to)
		return 0
	}
	*at[int32](header) = to
	return header + word
}

func release(tls *libc.TLS, block uintptr) {
	owner(tls).charge(-blockSize(tls, block))
	libc.Xfree(tls, block-word)
}

func blockSize(_ *libc.TLS, block uintptr) int32 { return *at[int32](block - word) }
