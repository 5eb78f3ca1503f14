package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 is for a loader to report bytes that no declared encoding accounts for.
var ErrNotUTF8 = errNotUTF8

var declaration = regexp.MustCompile(`(?im)(?:\bSET\s+(?:NAMES|CHARSET|CHARACTER\s+SET)|\bclient_encoding\s*(?:=|TO)|^charset|^\\encoding)\s*['"]?([\w-]+)`)

// KeepEncoding lets a script that is not UTF-8 hand out its own bytes, for a server that follows the encoding
// which the script declares, and reports whether it will. A byte-order mark and Options.Encoding come first. So does
// being valid UTF-8, since a converted file keeps its old declaration. Call it before the script's first read.
func (s *Source) KeepEncoding(script *Script) (bool, error) {
	if s.Readers() < ReadersV2 || s.options.Encoding != "" {
		return false, nil
	}
	file, err := s.open(script.File, nil)
	if err != nil {
		return false, err
	}
	defer file.Close()
	r := bufio.NewReaderSize(file, headBytes)
	head, _ := r.Peek(headBytes) // The next read repeats an error.
	if bytes.HasPrefix(head, []byte("\xef\xbb\xbf")) || bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) || mysqlDump.Match(head) {
		return false, nil
	}
	unlexable := unlexableEncoding(head)
	if _, err := io.Copy(io.Discard, transform.NewReader(r, encoding.UTF8Validator)); !errors.Is(err, encoding.ErrInvalidUTF8) {
		return false, err
	}
	if unlexable != nil && s.decodesCleanly(script.File, unlexable) {
		script.text.decoder = unlexable.NewDecoder()
		return false, nil
	}
	script.text.anyBytes = true
	return true, nil
}

// unlexableEncoding returns the one encoding that a script's head declares, if the second byte of a
// character can be a backslash in it. No lexer could tell that from an escape, so it is decoded first.
// Such a dump cannot hold BLOBs as raw bytes.
func unlexableEncoding(head []byte) encoding.Encoding {
	declared := ""
	for _, m := range declaration.FindAllSubmatch(head, -1) {
		name := strings.ToLower(string(m[1]))
		if declared != "" && name != declared {
			return nil
		}
		declared = name
	}
	switch declared {
	case "sjis", "cp932":
		return japanese.ShiftJIS
	case "gbk":
		return simplifiedchinese.GBK
	case "big5":
		return traditionalchinese.Big5
	}
	return nil
}

// decodesCleanly is needed because a decoder replaces what it cannot read in silence.
func (s *Source) decodesCleanly(f File, e encoding.Encoding) bool {
	file, err := s.open(f, nil)
	if err != nil {
		return false
	}
	defer file.Close()
	for text := bufio.NewReader(e.NewDecoder().Reader(file)); ; {
		if r, _, err := text.ReadRune(); err != nil || r == utf8.RuneError {
			return errors.Is(err, io.EOF)
		}
	}
}

// LinesBeforeInvalid counts the line ends before the first byte of text that is not UTF-8.
func LinesBeforeInvalid(text string) (lines int) {
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) {
			return lines
		}
		lines++
	}
	return 0
}
