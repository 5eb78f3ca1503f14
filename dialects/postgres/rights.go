package postgres

import (
	"context"
	_ "embed"
)

// The groups hold rights that the hardening takes from PUBLIC.
const (
	routinesGroup = "sqlgate_routines"
	sleepGroup    = "sqlgate_sleep"
	sessionsGroup = "sqlgate_sessions"
)

func groups() []string { return []string{routinesGroup, sleepGroup, sessionsGroup} }

//go:embed rights.sql
var rightsSQL string

// adminRights are what provisioning may count on.
type adminRights struct {
	superuser bool
	// hardening is the version of the hardened templates, or 0 if there are none.
	hardening int
	// icu is set if a database can have dictionary order, and dictionary if a hardened template has.
	icu, dictionary bool
	// sessions is set if the admin can grant sessionsGroup.
	sessions bool
	// service is the managed service that runs the server, if it is a known one.
	service string
}

func (rights adminRights) hardened() bool { return rights.hardening > 0 }

// complete reports whether the templates are all that a superuser could make of them.
func (rights adminRights) complete() bool {
	return rights.hardening >= hardeningVersion && (rights.dictionary || !rights.icu)
}

// takesHashes reports whether a password can be set by its hash.
// Neon takes passwords only in plain text.
func (rights adminRights) takesHashes() bool { return rights.service != "Neon" }

func (s *server) adminRights(ctx context.Context) (rights adminRights, err error) {
	err = s.admin.QueryRow(ctx, rightsSQL, hardenedTemplate, dictionaryTemplate, sessionsGroup).
		Scan(&rights.superuser, &rights.hardening, &rights.icu, &rights.dictionary, &rights.sessions, &rights.service)
	return rights, err
}
