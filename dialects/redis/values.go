package redis

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/sqlgate/sqlgate/internal/wire/resp"
)

const (
	// lineBytes bounds the data on one line of a download. A member that is longer has a line to itself.
	lineBytes = 16 << 10
	pageItems = 512
	// noID is the least id of a stream's entry, which none can have.
	noID = "0-0"
)

// run writes the key with the default profile's commands, but for what only other commands can have made.
func (k *keyExport) run(yield func(request []string) bool) {
	k.yield = yield
	defer k.flush()
	kind := k.ask("TYPE", k.key).Text
	if kind == "none" {
		return
	}
	life := k.ask("PTTL", k.key).Int()
	if kind != "string" {
		// The key may be there already: SCAN can give it twice, and a dataset may have it.
		k.write("DEL", k.key)
	}
	switch kind {
	case "string":
		k.text()
	case "list":
		k.ranged("LRANGE", 1, func(items []string) { k.add("RPUSH", items, 1) })
	case "zset":
		k.ranged("ZRANGE", 2, func(items []string) {
			slices.Reverse(items) // ZADD takes the score first.
			k.add("ZADD", items, 2)
		}, "WITHSCORES")
	case "set":
		k.scanned("SSCAN", func(items []string) { k.add("SADD", items, 1) })
	case "hash":
		k.scanned("HSCAN", k.fields)
	case "stream":
		k.stream()
	default:
		k.err = cmp.Or(k.err, fmt.Errorf("the key %.100q is a %s, which cannot be downloaded", k.key, kind))
	}
	if life >= 0 {
		k.write("EXPIRE", k.key, strconv.FormatInt(1+(life-1)/1000, 10))
	}
}

// text also writes bitmaps and HyperLogLogs, which are strings.
func (k *keyExport) text() {
	for command, from := "SET", 0; ; command, from = "APPEND", from+lineBytes {
		part := k.ask("GETRANGE", k.key, strconv.Itoa(from), strconv.Itoa(from+lineBytes-1)).Text
		if part != "" || from == 0 {
			k.write(command, k.key, part)
		}
		if len(part) < lineBytes {
			return
		}
	}
}

// add writes items, each of width words, in as few lines as lineBytes allows.
func (k *keyExport) add(command string, words []string, width int) {
	line, size := []string{command, k.key}, 0
	for item := range slices.Chunk(words, width) {
		itemSize := 0
		for _, word := range item {
			itemSize += len(word) + 1
		}
		if size > 0 && size+itemSize > lineBytes {
			k.write(line...)
			line, size = line[:2], 0
		}
		line, size = append(line, item...), size+itemSize
	}
	if size > 0 {
		k.write(line...)
	}
}

// ranged reads items, each of width words, by their index.
func (k *keyExport) ranged(command string, width int, visit func(words []string), options ...string) {
	for from, count := 0, pageItems; ; from += count {
		words := texts(k.page(&count, func() []string {
			return append([]string{command, k.key, strconv.Itoa(from), strconv.Itoa(from + count - 1)}, options...)
		}))
		visit(words)
		if len(words) < count*width {
			return
		}
	}
}

func (k *keyExport) scanned(command string, visit func(words []string)) {
	for cursor, count := "0", pageItems; ; {
		reply := k.page(&count, func() []string { return []string{command, k.key, cursor, "COUNT", strconv.Itoa(count)} })
		if len(reply.Elements) != 2 {
			return
		}
		visit(texts(reply.Elements[1]))
		cursor = reply.Elements[0].Text
		if cursor == "0" {
			return
		}
	}
}

// fields writes a hash's fields and values, with the expiries that fields can have from Redis 7.4 on.
func (k *keyExport) fields(words []string) {
	k.add("HSET", words, 2)
	var names []string
	for field := range slices.Chunk(words, 2) {
		names = append(names, field[0])
	}
	if len(names) == 0 {
		return
	}
	lives, err := k.try(append([]string{"HPTTL", k.key, "FIELDS", strconv.Itoa(len(names))}, names...)...)
	if !isUnknownCommand(err) {
		k.err = cmp.Or(k.err, err)
	}
	for i, life := range lives.Elements {
		if life.Int() >= 0 {
			k.write("HPEXPIRE", k.key, life.Text, "FIELDS", "1", names[i])
		}
	}
}

// byID visits, in order, the items of a stream or of a group that begin with an id. It returns the last id.
func (k *keyExport) byID(request func(from, count string) []string, visit func(item []resp.Value)) (last string) {
	last = noID
	for count := pageItems; last != "18446744073709551615-18446744073709551615"; { // The server rejects a range that starts after it.
		items := k.page(&count, func() []string { return request("("+last, strconv.Itoa(count)) }).Elements
		for _, item := range items {
			last = item.Elements[0].Text
			visit(item.Elements)
		}
		if len(items) < count {
			break
		}
	}
	return last
}

func (k *keyExport) stream() {
	top := k.byID(func(from, count string) []string { return []string{"XRANGE", k.key, from, "+", "COUNT", count} }, func(entry []resp.Value) {
		k.write(append([]string{"XADD", k.key, entry[0].Text}, texts(entry[1])...)...)
	})
	info, groups := k.ask("XINFO", "STREAM", k.key), k.ask("XINFO", "GROUPS", k.key).Elements
	last, deleted := info.Field("last-generated-id").Text, info.Field("max-deleted-entry-id").Text
	switch {
	case last == noID:
		k.write("XGROUP", "CREATE", k.key, "placeholder", noID, "MKSTREAM")
		k.write("XGROUP", "DESTROY", k.key, "placeholder")
	case top == noID:
		k.write("XADD", k.key, "MAXLEN", "0", last, "placeholder", "")
	}
	if len(groups) > 0 || deleted != noID || top != noID && top != last {
		k.write("XSETID", k.key, last, "ENTRIESADDED", info.Field("entries-added").Text, "MAXDELETEDID", deleted)
	}
	for _, group := range groups {
		k.group(group)
	}
}

func (k *keyExport) group(info resp.Value) {
	const unknown = "-1"
	name := info.Field("name").Text
	k.write("XGROUP", "CREATE", k.key, name, info.Field("last-delivered-id").Text, "ENTRIESREAD", cmp.Or(info.Field("entries-read").Text, unknown))
	for _, consumer := range k.ask("XINFO", "CONSUMERS", k.key, name).Elements {
		k.write("XGROUP", "CREATECONSUMER", k.key, name, consumer.Field("name").Text)
	}
	// XCLAIM does not bring back a pending entry that has been deleted from its stream.
	k.byID(func(from, count string) []string { return []string{"XPENDING", k.key, name, from, "+", count} }, func(pending []resp.Value) {
		id, consumer, idle, deliveries := pending[0].Text, pending[1].Text, pending[2].Text, pending[3].Text
		k.write("XCLAIM", k.key, name, consumer, "0", id, "IDLE", idle, "RETRYCOUNT", deliveries, "FORCE", "JUSTID")
	})
}
