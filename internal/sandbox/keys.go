package sandbox

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

const (
	tokenPrefix = "sgt_"
	namePrefix  = "sg"
	nameLength  = len(namePrefix) + 16
	secretBytes = 16
)

// A Key is the master key, from which every password and token is derived. The
// derivations are a stored format: changing one would lock out every sandbox.
type Key []byte

func (k Key) derive(parts ...string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(mac.Sum(nil)[:secretBytes])
}

// AdminToken returns the first admin's token, as it is until it is replaced.
func (k Key) AdminToken() string { return tokenPrefix + k.derive("admin token") }

// StaffToken returns a staff token, which starts with its id.
func (k Key) StaffToken(id string, generation int) string {
	return tokenPrefix + id + "_" + k.derive("staff token", id, strconv.Itoa(generation))
}

// TutorToken returns a tutor's token, which starts with its id. It changes when its sandbox's token does.
func (k Key) TutorToken(id, sandboxToken string) string {
	return tokenPrefix + id + "_" + k.derive("tutor token", id, sandboxToken)
}

// TokenOwner returns the database's name or the token's id that a token claims to be for.
func TokenOwner(token string) string {
	owner, _, _ := strings.Cut(strings.TrimPrefix(token, tokenPrefix), "_")
	return owner
}

// ServerPassword returns the admin password of an engine's private server.
func (k Key) ServerPassword(engine string) string { return k.derive("server", engine) }

// AccountPassword returns the password of the upstream account with the name.
func (k Key) AccountPassword(name string) string { return k.derive("account", name) }

func (k Key) password(name string, generation int) string {
	return name + "-" + k.derive("password", name, strconv.Itoa(generation))
}

// token starts with the database's name, by which the sandbox is then found.
func (k Key) token(name string, generation int) string {
	return tokenPrefix + name + "_" + k.derive("token", name, strconv.Itoa(generation))
}

// fingerprint lets a registry recognise its key without revealing it.
func (k Key) fingerprint() string { return k.derive("fingerprint") }

// newName returns 80 random bits, in characters that are plain in every engine.
func newName() string { return (namePrefix + strings.ToLower(rand.Text()))[:nameLength] }

func isName(s string) bool {
	return len(s) == nameLength && strings.HasPrefix(s, namePrefix) && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}
