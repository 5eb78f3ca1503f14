package dataset

import (
	"embed"
	"io/fs"
)

// BuiltinName names the dataset that every gate has: a small library's authors,
// books and loans, the same on all five engines.
const BuiltinName = "library"

//go:embed builtin
var builtin embed.FS

// Builtin returns the files of the built-in dataset for an engine. Copy them to
// a folder with os.CopyFS, or to an archive with tar's AddFS, and Open that.
func Builtin(engine string) fs.FS {
	files, err := fs.Sub(builtin, "builtin/"+engine)
	if err != nil {
		return embed.FS{}
	}
	return files
}
