package mongodb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

const (
	// evictionTriggers, as in deploy/servers/mongod.conf, are the percentages of the cache at which writes
	// start to wait. WiredTiger's own are 20 and 10, which ordinary loading reaches.
	evictionTriggers = "eviction_dirty_trigger=70,eviction_updates_trigger=60"
	// Past fullPercent of changed data, the gate aborts transactions.
	fullPercent = 30
	// Committed writes count too until they are on disk, so a sandbox whose
	// effort is under smallEffort is spared until the cache has been full for patience.
	smallEffort = 1 << 20
	patience    = 5 * time.Second
	// leastEffort is about 10 ms of writing, or a dozen short commands. Less is never worth an abort.
	leastEffort = 160 << 10
	cachePause  = 100 * time.Millisecond
	killWait    = 100 * time.Millisecond
	// evictionTime is how long the server is given to free what an aborted transaction held,
	// unless changed data grows by regrowth meanwhile.
	evictionTime = time.Second
	regrowth     = 4 << 20
)

// watchCache aborts the heaviest sandbox's transactions whenever the server's
// cache holds too much changed data. It returns once the ledger is empty.
// The write of one document cannot be stopped halfway, so its index keys can fill the cache before this acts.
func (s *server) watchCache(log *slog.Logger) {
	var previous, atShed cacheReading
	lastRoom := time.Now()
	for {
		time.Sleep(cachePause)
		if !s.ledger.keepWatching() {
			return
		}
		now, err := s.readCache()
		if errors.Is(err, mongo.ErrClientDisconnected) {
			return
		}
		if err == nil {
			s.ledger.suspect(previous.at, now.changed-previous.changed)
			previous = now
		}
		settled := time.Since(atShed.at) > evictionTime
		if now.changed <= now.limit {
			lastRoom = time.Now()
		} else if settled || now.changed > atShed.changed+regrowth {
			floor := int64(smallEffort)
			if settled && time.Since(lastRoom) > patience {
				floor = leastEffort
			}
			if s.ledger.shed(floor, serverLimit(fmt.Sprintf("%d MiB of changed data in its cache", now.limit>>20))) {
				atShed = now
			}
		}
		s.warnUnbounded(log, err)
		s.killDoomed(log)
	}
}

// A cacheReading gives the changed data in the server's cache and the gate's limit on it, in bytes.
type cacheReading struct {
	at             time.Time
	changed, limit int64
}

func (s *server) readCache() (cacheReading, error) {
	at := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), reachTime)
	defer cancel()
	// The sections left out are long, or read from the cache.
	status, err := s.run(ctx, "admin", "serverStatus", 1, "metrics", 0, "tcmalloc", 0, "locks", 0, "repl", 0).Raw()
	figure := func(name string) int64 {
		n, _ := status.Lookup("wiredTiger", "cache", name).AsInt64OK()
		return n
	}
	changed := max(figure("tracked dirty bytes in the cache"), figure("bytes allocated for updates"))
	return cacheReading{at, changed, figure("maximum bytes configured") * fullPercent / 100}, err
}

// killDoomed ends the transactions that the ledger has given up, with any command that they run.
// The server answers once those have stopped, which can take long, so it waits only for killWait.
// After a failure, watchCache tries again.
func (s *server) killDoomed(log *slog.Logger) {
	doomed := s.ledger.startKills()
	if len(doomed) == 0 { // An empty list would kill the admin's own sessions.
		return
	}
	var sessions bson.A
	for _, t := range doomed {
		user := sha256.Sum256([]byte(t.database + "@" + t.database))
		sessions = append(sessions, append(t.session.document(), doc("uid", user[:])...))
	}
	ctx, cancel := context.WithTimeout(context.Background(), transactionLife)
	go func() {
		defer cancel()
		err := s.run(ctx, "admin", "killSessions", sessions).Err()
		s.ledger.finishKills(doomed, err == nil)
		s.warnUnbounded(log, err)
	}()
	select {
	case <-ctx.Done():
	case <-time.After(killWait):
	}
}

func (s *server) warnUnbounded(log *slog.Logger, err error) {
	if err != nil && s.ledger.mayWarn() {
		log.Warn("cannot bound uncommitted writes", "error", err)
	}
}

// stallsEarly reports whether writes would wait before watchCache acts. It is only for advice.
func (s *server) stallsEarly(ctx context.Context) bool {
	options, err := s.run(ctx, "admin", "getCmdLineOpts", 1).Raw()
	settings, _ := options.Lookup("parsed", "storage", "wiredTiger", "engineConfig", "configString").StringValueOK()
	return err == nil && !strings.Contains(settings, evictionTriggers)
}
